/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_ASCEND_SOC_H
#define CYC_ASCEND_SOC_H

#include "base/error.h"

#include <stdint.h>

struct cyc_soc {
	const char *product;
	uint64_t hz; /* of the system counter; 0 where there is none */
};

/* By a product name ("Atlas A2") or a SoC string ("Ascend910B3"). A product without the counter is refused.
 */
int cyc_soc_find(const char *name, const struct cyc_soc **soc, struct cyc_error *err);

#endif
