"""Takes from this Python what Windows lacks, if the test asks for that."""

import os
import signal

if os.environ.get("MOCK_WINDOWS"):
    del os.fork, signal.alarm
