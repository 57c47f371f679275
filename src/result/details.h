/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_DETAILS_H
#define CYC_RESULT_DETAILS_H

/* What is known of a call besides its time: recorded values, and for the slowest its arguments and backtrace.
 */

#include "base/array.h"
#include "image/data/value.h"

#define CYC_MAX_RECORDED 8
#define CYC_MAX_BACKTRACE 16
#define CYC_MAX_NAMED_VALUES 32

struct cyc_recorded_value {
	const char *name;
	struct cyc_value_type type;
	bool is_known;
	union cyc_value value;
};

struct cyc_named_value {
	const char *name;
	const char *type; /* of a parameter; NULL for a recorded expression */
	const char *text; /* NULL if it is unknown */
};

struct cyc_call_details {
	bool knows_parameters; /* all are among the values, so r0 to r3 add nothing */
	bool lacks_registers;  /* r0 to r3 were not read */
	const struct cyc_named_value *values;
	size_t value_count;
	uint32_t pcs[CYC_MAX_BACKTRACE]; /* innermost first; each lies inside its call instruction */
	size_t depth;                    /* 0 if the stack was not read */
	void *allocation;                /* of a copy */
};

/* Replaces what to holds by a clean copy. False when memory runs out. */
bool cyc_call_details_copy(struct cyc_call_details *to, const struct cyc_call_details *from);
void cyc_call_details_release(struct cyc_call_details *details);

struct cyc_kept_value {
	union cyc_value value;
	uint8_t column;     /* the index of its name */
	uint8_t kind, bits; /* of its type */
	bool is_known;
	bool is_last; /* of its call */
};

/* The recorded values of all kept calls. Zero-initialise it. */
struct cyc_recorded {
	CYC_ARRAY(char *) names;
	CYC_ARRAY(struct cyc_kept_value) values;
};

/* Sets *number, by which a call finds them. Names past the first 256 are left out. False when memory runs
 * out. */
bool cyc_recorded_add(struct cyc_recorded *recorded, const struct cyc_recorded_value *values, size_t count,
		      uint32_t *number);

/* The values of that number; returns how many. */
size_t cyc_recorded_get(const struct cyc_recorded *recorded, uint32_t number,
			struct cyc_recorded_value values[CYC_MAX_RECORDED]);

void cyc_recorded_release(struct cyc_recorded *recorded);

#endif
