/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_LOOKUP_H
#define CYC_REPORT_LOOKUP_H

#include "base/units.h"
#include "result/result.h"

/* Between the addresses in a result and the functions of its image. */

/* NULL also without an image. */
const struct cyc_function *cyc_result_function_at(const struct cyc_result *result, uint32_t address);

/* By its name or its symbol. The failure suggests the nearest. */
int cyc_result_function(const struct cyc_result *result, const char *name,
			const struct cyc_function **function, struct cyc_error *err);

/* The name of the function at an address, or the address itself, written into spare. */
const char *cyc_result_name_at(const struct cyc_result *result, uint32_t address, struct cyc_label *spare);

/* The samples in so many bytes of code. */
uint64_t cyc_result_samples_in(const struct cyc_result *result, uint32_t address, uint32_t size);

/* The name of the caller of a slowest call, likewise; "an exception" for a handler's. */
const char *cyc_slowest_caller(const struct cyc_result *result, const struct cyc_slowest *slowest,
			       struct cyc_label *spare);

#endif
