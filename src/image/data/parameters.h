/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_DATA_PARAMETERS_H
#define CYC_IMAGE_DATA_PARAMETERS_H

/* The parameters of a function or of an inlined copy, and where they lie at its start. */

#include "image/data/value.h"
#include "image/site.h"

#define CYC_MAX_PARAMETERS 12
/* As DCRSR numbers the registers; DWARF agrees on r0 to r15 and on these. */
#define CYC_REGISTER_S0 64

struct cyc_parameter {
	const char *name;
	char type_name[80];
	uint32_t size;
	bool is_scalar;
	struct cyc_value_type type; /* of a scalar or a reference */

	enum {
		CYC_PARAMETER_LOST,      /* optimised away, or larger than two words */
		CYC_PARAMETER_REGISTERS, /* a word in each */
		CYC_PARAMETER_MEMORY,    /* at the first register plus number */
		CYC_PARAMETER_SUM,       /* it is the first register plus number */
		CYC_PARAMETER_CONSTANT,  /* it is number */
	} place;
	uint32_t registers[2];
	uint64_t number;

	void *dwarf, *die; /* this folder's own */
};

struct cyc_parameters {
	struct cyc_parameter items[CYC_MAX_PARAMETERS]; /* the first of them */
	size_t count;
};

/* False for another region, and without debug information. image may be NULL. */
bool cyc_parameters_find(struct cyc_image *image, const struct cyc_site *site,
			 struct cyc_parameters *parameters);

#endif
