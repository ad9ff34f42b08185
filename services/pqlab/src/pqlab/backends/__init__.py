"""Where testbeds are built. A backend makes hosts and links, and knows nothing of what runs on them."""
