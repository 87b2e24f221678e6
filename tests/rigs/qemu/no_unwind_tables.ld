/* libgcc brings unwind tables, for which the port's linker scripts have no place. */
SECTIONS { /DISCARD/ : { *(.ARM.exidx*) } }
