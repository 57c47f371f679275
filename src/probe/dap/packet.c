/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sends and receives single packets, and keeps the probe's answers in step with them. */
#include "probe/dap/link.h"

#define ANSWER_TIMEOUT_MS 3000
#define DRAIN_TIMEOUT_MS 20
#define MAX_STALE_ANSWERS 300

int cyc_dap_fail_garbled(struct cyc_dap *dap, const char *what, struct cyc_error *err)
{
	dap->out_of_step = true;
	return cyc_fail(
		err, CYC_GARBLED,
		"the probe's answers are garbled (%s); try another USB cable or port, or update its firmware",
		what);
}

static int drain(struct cyc_dap *dap, struct cyc_error *err)
{
	for (uint32_t i = 0; i < MAX_STALE_ANSWERS; i++) {
		const uint8_t *answer;
		size_t size;
		const int status = dap->pipe->ops->receive(dap->pipe, DRAIN_TIMEOUT_MS, &answer, &size, err);

		if (status != CYC_GARBLED && (status || !size)) {
			dap->out_of_step = false;
			return status;
		}
	}
	return cyc_dap_fail_garbled(dap, "they come unasked", err);
}

int cyc_dap_send(struct cyc_dap *dap, const uint8_t *request, size_t size, struct cyc_error *err)
{
	const int status = dap->out_of_step ? drain(dap, err) : 0;

	return status ? status : dap->pipe->ops->send(dap->pipe, request, size, err);
}

int cyc_dap_receive(struct cyc_dap *dap, uint8_t command, size_t min_size, const uint8_t **answer,
		    size_t *size, struct cyc_error *err)
{
	const int status = dap->pipe->ops->receive(dap->pipe, ANSWER_TIMEOUT_MS, answer, size, err);

	if (status)
		return status == CYC_GARBLED ? cyc_dap_fail_garbled(dap, err->message, err) : status;
	if (!*size)
		return cyc_fail(err, CYC_NO_PROBE, "the probe has stopped answering; plug it in again");
	if ((*answer)[0] != command)
		return cyc_dap_fail_garbled(dap, "one is to another command", err);
	return *size < min_size ? cyc_dap_fail_garbled(dap, "one is too short", err) : 0;
}
