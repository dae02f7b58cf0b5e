/* The lines of rocminfo, and the field of the inventory that each shows. */
#pragma once

/* How a value is written. */
enum form {
	TEXT,
	DECIMAL,
	UCODE,	   /* the runtime keeps only ten bits of the driver's number */
	WITH_HEX,  /* 64(0x40) */
	GRID_SIZE, /* the same, cut to 32 bits */
	KB,	   /* 4KB */
	KB_HEX,	   /* 64(0x40) KB */
	CHOICE,	   /* words[0] for true, and words[1] for false */
	/* Names in capitals, each between words[0] and words[1], with words[2] between them. */
	NAMES,
	DOTTED, /* 1.15, where words[0] is the key of the second number */
	UUID,	/* GPU-XX or CPU-XX if there is none */
	MEGAHERTZ,
	TICKS,
	SEGMENT,
	/* These two are headings, with their values on lines below. */
	CACHES,
	DIMENSIONS,
};

enum line_flag {
	UNPADDED = 1 << 0,
	ONLY_GPU = 1 << 1,
};

/* A table ends with an empty row. */
struct line {
	const char *label;
	const char *key;
	enum form form;
	unsigned int flags;
	/*
	 * The inventory leaves out the runtime's zeros and empty texts, and this is what stands for
	 * those. Without it, a line that has no value is left out.
	 */
	const char *absent;
	const char *words[3];
};

extern const struct line system_lines[], agent_lines[], pool_lines[], isa_lines[];
