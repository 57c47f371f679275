/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A command between batches. */
#include "probe/dap/link.h"

#define ATTEMPTS 5

int cyc_dap_command(struct cyc_dap *dap, const uint8_t *request, size_t size, size_t min_size,
		    const uint8_t **answer, struct cyc_error *err)
{
	int status = CYC_GARBLED;

	cyc_dap_land_all(dap);
	for (uint32_t attempt = 0; attempt < ATTEMPTS && status == CYC_GARBLED; attempt++) {
		size_t answer_size;

		status = cyc_dap_send(dap, request, size, err);
		if (!status)
			status = cyc_dap_receive(dap, request[0], min_size, answer, &answer_size, err);
	}
	return status;
}
