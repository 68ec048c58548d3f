"""The legacy ProgramDesc model: blocks of op descs that name their variables."""
