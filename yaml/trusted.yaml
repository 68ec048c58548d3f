# The ops for which no sample has an answer from outside pirtool, each with the reason and what is tested instead.
# docs/ops.md and `pirtool ops NAME` show these.
{}
