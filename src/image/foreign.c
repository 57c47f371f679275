/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An image that someone else sent. A small file can stand for gigabytes, so what it unpacks to is limited. */
#include "image/debug.h"

int cyc_image_load_within(const char *name, const void *bytes, size_t size, uint32_t offset,
			  uint32_t limit_mib, struct cyc_image **image, struct cyc_error *err)
{
	const int status = cyc_image_load_sections(name, bytes, size, offset, limit_mib, image, err);
	const struct cyc_debug *debug = status ? NULL : cyc_debug_lines(*image);

	if (!debug || !debug->passed_limit)
		return status;
	cyc_error_set(err, CYC_INVALID,
		      "%s: its debug information exceeds the limit of %u source files or %u rows of line "
		      "tables; leave it "
		      "out with strip --strip-debug",
		      (*image)->info.name, limit_mib * CYC_UNITS_A_MIB, limit_mib * CYC_ROWS_A_MIB);
	cyc_image_unref(*image);
	*image = NULL;
	return CYC_INVALID;
}
