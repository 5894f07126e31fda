"""What a company writes in, and the words that are put there to be searched for."""

from prose import Prose

SEED = 4

# In every message of the private threads that the measured member cannot see, and nowhere else.
HIDDEN = "acquisition"
# In as many open messages whatever the company's size, spread over its whole history.
RARE = "zeppelin"
ABSENT = "xylophone"

# Shorter words would not be searched for as a prefix, or would be the whole of one.
_BY_FREQUENCY = [word for word in Prose(SEED).vocabulary if len(word) > 3]
COMMON = _BY_FREQUENCY[0]
PREFIX = _BY_FREQUENCY[1][:3]
PAIR = f"{_BY_FREQUENCY[10]} {_BY_FREQUENCY[30]}"
