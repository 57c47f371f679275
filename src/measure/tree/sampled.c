/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/tree/sampled.h"

#include "firmware/sampler.h"
#include "measure/tree/means.h"

#include <stdlib.h>

struct cyc_sampled_tree {
	struct cyc_job *job;
	struct cyc_sampler sampler;
	struct cyc_means means;
	enum cyc_use *uses;
	struct cyc_interval own;
};

int cyc_sampled_tree_new(struct cyc_job *job, const struct cyc_vectors *vectors, uint32_t exception,
			 struct cyc_sampled_tree **made, struct cyc_error *err)
{
	const struct cyc_function *handler = cyc_image_function_at(job->image, vectors->handlers[exception]);
	const struct cyc_roots roots = cyc_vectors_roots(vectors);
	struct cyc_sampled_tree *tree = *made = calloc(1, sizeof(*tree));

	if (!tree ||
	    !(tree->uses = calloc(cyc_image_info(job->image)->function_count + 1, sizeof(*tree->uses))))
		return cyc_fail_memory(err);
	if (!handler)
		return cyc_fail(err, CYC_INVALID, "the image has no function at 0x%08x",
				vectors->handlers[exception]);
	tree->job = job;
	tree->means = (struct cyc_means){ .image = job->image, .handler = handler, .uses = tree->uses };

	const int status = cyc_reach_uses(job->image, handler, &roots, tree->uses, err);

	if (!status && tree->uses[handler->index] != CYC_USE_ONLY)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"other code calls %s too, so samples cannot tell which of its cycles are the "
				"handler's; only halts can follow it",
				handler->name);
	return status ? status : cyc_sampler_start(&tree->sampler, job->target, job->image, 0, 0, err);
}

void cyc_sampled_tree_free(struct cyc_sampled_tree *tree)
{
	if (!tree)
		return;
	cyc_sampler_release(&tree->sampler);
	cyc_means_release(&tree->means);
	free(tree->uses);
	free(tree);
}

int cyc_sampled_tree_step(struct cyc_sampled_tree *tree, uint64_t deadline_ns, struct cyc_error *err)
{
	int status = cyc_sampler_run(&tree->sampler, deadline_ns, err);

	if (!status)
		status = cyc_sampler_settle(&tree->sampler, err);
	if (status) {
		cyc_sampler_interrupt(&tree->sampler);
		return status;
	}

	const struct cyc_slice_event slice = cyc_sampler_close_slice(&tree->sampler);
	uint64_t samples = slice.asleep + slice.unreadable;

	for (size_t i = 0; i < slice.pcs->size; i++)
		samples += slice.pcs->entries[i].count;
	if (samples && !cyc_means_take_slice(&tree->means, slice.pcs, samples))
		status = cyc_fail_memory(err);
	cyc_sampler_next_slice(&tree->sampler);
	return status;
}

static bool has_shared(const struct cyc_tree *tree)
{
	for (size_t i = 0; i < tree->nodes.count; i++)
		if (tree->nodes.items[i].shared)
			return true;
	return false;
}

void cyc_sampled_tree_take_estimate(struct cyc_sampled_tree *tree, enum cyc_irq_series series,
				    const struct cyc_estimate *estimate)
{
	struct cyc_trees trees = { .count = (uint64_t)(estimate->runs.best + 0.5) };
	struct cyc_tree *mean = &trees.views[CYC_TREE_MEAN];
	const char *name = tree->means.handler->name;

	if (series != CYC_IRQ_PERIOD) {
		tree->own = estimate->mean;
		return;
	}
	if (!cyc_means_make_tree(&tree->means, estimate->mean, tree->own, mean))
		cyc_job_notice(tree->job, CYC_NOTICE_INCOMPLETE,
			       "%s: there was not enough memory for its tree", name);
	else if (!mean->nodes.count)
		cyc_job_notice(tree->job, CYC_NOTICE_INCOMPLETE,
			       "%s: no sample fell in its code; sample for longer", name);
	else
		cyc_job_emit(tree->job,
			     (struct cyc_event){ .kind = CYC_EVENT_TREES, .trees = { 0, &trees } });
	if (has_shared(mean))
		cyc_job_notice(tree->job, CYC_NOTICE_NOTE,
			       "other code may call the functions that are marked as shared. They divide "
			       "what is left "
			       "of %s's mean, so their errors are wide",
			       name);
	cyc_trees_release(&trees);
}
