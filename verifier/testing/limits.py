"""How far tests on generated inputs go. Each limit trades time against the faults that can be found."""

# Sizes
IMAGE_SIDE = 32
"""A size from here up is taken for an image's side, which networks often need to be a multiple of this."""
LARGE_SIZES = (300, 288, 72)
"""Each open size is tried at the first of these that is accepted. Where a loop may follow it, at the last."""
MOST_BOUNDS_PASSED = 3
"""So many of a program's constants are passed by a size."""
MOST_INPUT_ELEMENTS = 2**18
MOST_REGION_ELEMENTS = 2**20
SHORT_SEQUENCE = 6
"""The rows of the longest sequence, in a trial that does not aim past a constant."""
LARGEST_VALUE = 2**24
"""The elements that other sizes may give one tensor inside a program."""
MOST_GROWTH = 64
"""Where an integer is read as a size, a tensor may also be so many times the largest input of its region."""

# Constants
MOST_CONSTANTS = 16
MODERATE = 1e4
"""A number that both sides hold is tried only up to here. Beyond, it is an epsilon or stands for infinity."""
EXTREME = 1e12
"""The same for a number that only one side holds."""
DTYPE_LIMITS = (
    128,
    -129,
    256,
    2049,
    32768,
    -32769,
    2**16,
    2**24 + 1,
    2**31 - 1,
    2**31,
    -(2**31) - 1,
    2**53 + 1,
)
"""Integers that a cast to some narrower dtype, a float's included, would change."""

# Trials of whole programs. A tiny one gets several rounds, since a few elements seldom fall near a threshold.
TINY_OPS, TINY_BYTES, TINY_ROUNDS = 30, 2**12, 3
SMALL_OPS, SMALL_BYTES = 300, 2**20
"""A small program gets a trial in each style and at each choice of sizes."""
FEW_OPS_BYTES = 2**24
"""A program with no more ops than a tiny one counts as small up to this size."""
LARGE_TRIALS = 4
STATE_TRIALS = 4
"""Trials with other values of what the programs update, unless they are proved equal."""
COSTLY_RUN = 2**27
"""Programs that are proved equal are not run if their values would have more elements than this in all."""
FORCED_RUNS = 32
"""Runs with reversed conditions, for arms that are neither proved nor reached."""
TRIALS_WHILE_UNSEEN = 21
"""Trials go on up to this number while some op has not run or some output has shown nothing."""
SEARCH_TRIALS, SMALL_SEARCH_TRIALS = 24, 100
"""So many more, when the programs are known to differ inside."""
SWEEP_OPS = 50_000
"""Looking up the rows of a table that differ may take trials that run this many ops in all."""

# Trials of a region
TINY_REGION_ELEMENTS, TINY_REGION_ROUNDS = 256, 4
LONG_REGION_NODES = 400
"""A longer region is no quicker than the whole programs, and gets only a few trials."""
MOST_ROWS_SWEPT = 2**18
MOST_REGION_ITERATIONS = 1000
FEW_TRIPS = 3
"""Loops whose bodies agree for any values of their variables are run for only so many trips."""
MOST_VALUES, FEWEST_TRIALS = 50_000, 8
"""Other loops are run whole. Trials end once they have computed that many values, and are so many."""
ELEMENTS_OF_A_VALUE = 2**12
"""A large value takes longer, and counts once more for each so many elements."""

# Rounding
ROUNDING_RUNS, REGION_ROUNDING_RUNS = 6, 2
MARGIN, OUTSIDE_MARGIN = 4, 16
"""How many times the measured effect of rounding is allowed. Outside kernels also sum in other orders."""
MOST_SHARE = {"float16": 1e-2, "float32": 1e-3, "float64": 1e-6}
"""However unstable a program is, no more than this share of its largest element is put down to rounding."""
MOST_UNITS_IN_A, MOST_UNITS_IN_B = 1000, 80
"""The same for a region, in units in the last place: of its largest value for A, and of 1 for B."""
MOST_FROM_STEPS = 0.1
"""Steps of a quantiser set off others. Beyond this share of an output, a fault would look the same."""
