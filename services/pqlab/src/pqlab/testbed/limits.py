"""These only end a testbed that hangs."""

# Pulling images, and loading a TLD, take minutes.
START_LIMIT_S = 1800
STEP_LIMIT_S = 300
PRIMING_TIMEOUT_S = 60
# As long as the client waits for quiet links, after each query that it asks one at a time.
SETTLE_LIMIT_S = 600
# For a user's resolver or delivery to answer a first query, and for one command of a resolver's remote control.
FIRST_ANSWER_LIMIT_S = 30
CONTROL_LIMIT_S = 120
# For the command of `pqlab up`.
STANDING_LIMIT_S = 86_400
