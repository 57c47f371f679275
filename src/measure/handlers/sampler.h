/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_HANDLERS_SAMPLER_H
#define CYC_MEASURE_HANDLERS_SAMPLER_H

/* Times handlers by sampling ICSR, for `irq` and for `measure`. It needs neither a halt nor SWO. */

#include "firmware/vectors.h"
#include "job/ops.h"
#include "measure/handlers/blocks.h"

struct cyc_handler_client {
	bool (*wants)(void *context, uint32_t exception);
	void (*figure)(void *context, uint32_t exception, enum cyc_irq_series series, struct cyc_call figure);
	void (*estimate)(void *context, uint32_t exception, enum cyc_irq_series series,
			 const struct cyc_estimate *estimate);
	void (*drop)(void *context, uint32_t exception, enum cyc_drop_cause cause);
	void *context;
};

struct cyc_handler_sampler;

int cyc_handler_sampler_new(struct cyc_job *job, const struct cyc_vectors *vectors,
			    const struct cyc_handler_client *client, struct cyc_handler_sampler **made,
			    struct cyc_error *err);
int cyc_handler_sampler_step(struct cyc_handler_sampler *sampler, uint64_t deadline_ns,
			     struct cyc_error *err);

/* Whether the job has what it asked for, or has waited long enough for it. */
bool cyc_handler_sampler_is_done(const struct cyc_handler_sampler *sampler);
bool cyc_handler_sampler_timed_out(const struct cyc_handler_sampler *sampler);

/* Hands over the estimates, and says why a handler that ran has none. */
void cyc_handler_sampler_report(struct cyc_handler_sampler *sampler);
void cyc_handler_sampler_free(struct cyc_handler_sampler *sampler);

/* Samples for a moment. *are_short says that each of these exceptions ran, and too briefly for polling. */
int cyc_handlers_are_short(struct cyc_target *target, const uint32_t *exceptions, size_t count,
			   bool *are_short, struct cyc_error *err);

/* Samples for a moment. *contradicts says that the PC was in a handler's code while ICSR never showed one. */
int cyc_handlers_check_icsr(struct cyc_target *target, struct cyc_image *image,
			    const struct cyc_vectors *vectors, uint32_t *active, bool *contradicts,
			    struct cyc_error *err);

#endif
