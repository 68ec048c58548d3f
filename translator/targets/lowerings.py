"""The lowerings that serve any runtime. One is used only where a target's table refuses the usual form."""

from pirtool.translator.targets.rewrites.draws import DRAWS
from pirtool.translator.targets.rewrites.elimination import ELIMINATION
from pirtool.translator.targets.rewrites.formulas import FORMULAS
from pirtool.translator.targets.rewrites.images import IMAGES
from pirtool.translator.targets.rewrites.movement import MOVEMENT
from pirtool.translator.targets.rewrites.plain_forms import PLAIN_FORMS
from pirtool.translator.targets.rewrites.recurrence import RECURRENCE
from pirtool.translator.targets.rewrites.resizing import RESIZING
from pirtool.translator.targets.rewrites.spectra import SIGNALS
from pirtool.translator.targets.rewrites.widening import WIDENING
from pirtool.translator.targets.rewrites.writes import WRITES

LOWERINGS = (*PLAIN_FORMS, *WIDENING, *FORMULAS, *MOVEMENT, *WRITES, *IMAGES, *RESIZING, *RECURRENCE)
LOWERINGS += (*DRAWS, *ELIMINATION, *SIGNALS)
