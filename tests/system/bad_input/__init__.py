"""Generated requests, over-limit bodies, slow senders and floods."""
