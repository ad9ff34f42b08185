"""These only end a testbed that hangs."""

# Pulling images, and loading a TLD, take minutes.
START_LIMIT_S = 1800
STEP_LIMIT_S = 300
PRIMING_TIMEOUT_S = 60
# As long as the client waits for quiet links, after each query that it asks one at a time.
SETTLE_LIMIT_S = 600
