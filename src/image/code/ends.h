/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instructions at which the end of a call can be seen, without a look at the stack. */
#ifndef CYC_IMAGE_CODE_ENDS_H
#define CYC_IMAGE_CODE_ENDS_H

#include "image/code/reach.h"

#define CYC_MAX_ENDS 32

struct cyc_end {
	uint32_t address;
	bool is_return;     /* else it follows a call, and has its turn when that is over */
	bool is_lost;       /* a call may leave there for code whose end cannot be seen */
	uint32_t registers; /* that a return pops */
};

/* While a call is open, none of them runs but to end it, or to end a call of the same function inside it. */
struct cyc_ends {
	struct cyc_end items[CYC_MAX_ENDS];
	size_t count;
	bool has_strays; /* some also run at other times */
	bool is_partial; /* a call can end elsewhere, or they are more than there is room for. Then there are
			  * no strays, and the function is never entered twice at once */
};

/* room is how many can be watched at once. Fails with CYC_UNSUPPORTED and the reason if there are none. */
int cyc_ends_find(struct cyc_image *image, const struct cyc_function *function, const struct cyc_roots *roots,
		  size_t room, struct cyc_ends *ends, struct cyc_error *err);

#endif
