/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of what timing handlers by sampling relies on: ICSR on a running core, and evenly spaced
 * reads. */
#include "measure/handlers/sampler.h"
#include "selftest/check.h"

int cyc_selftest_vectactive(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_blocks blocks = { 0 };
	struct cyc_vectors vectors;
	bool contradicts = false;
	uint32_t active = 0;
	int status = cyc_vectors_read(test->target, &vectors, err);

	if (!status)
		status = cyc_handlers_check_icsr(test->target, test->image, &vectors, &active, &contradicts,
						 err);
	if (status)
		return status;
	if (contradicts)
		return cyc_selftest_find(
			test, CYC_FINDING_LIMIT,
			"ICSR shows no handler while one runs, so handlers cannot be sampled");
	if (!active)
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "no handler was seen to run");
	status = cyc_blocks_start(&blocks, test->target, err);
	if (status)
		return status == CYC_UNSUPPORTED
			       ? cyc_selftest_find(test, CYC_FINDING_LIMIT, "%s", err->message)
			       : status;
	cyc_selftest_saw_count(test, "spacing", (uint64_t)(blocks.spacing.mean + 0.5));
	return cyc_selftest_find(test, CYC_FINDING_OK,
				 "ICSR shows the running handler, in samples %u to %u cycles apart",
				 blocks.spacing.least, blocks.spacing.most);
}
