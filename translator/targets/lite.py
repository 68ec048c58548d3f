"""x"""

from pirtool.translator.targets import paddle2
from pirtool.translator.targets.rewrites.scalars import remove_scalars
from pirtool.translator.targets.table import Table
from pirtool.translator.targets.target import Target

TARGET = Target("lite", "legacy", paddle2.TARGET.rewrites, table=Table("lite"), touches=(remove_scalars,))
