/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/link.h"

void cyc_link_close(struct cyc_link *link)
{
	if (link)
		link->ops->close(link);
}

void cyc_link_submit(struct cyc_link *link, struct cyc_batch *batch)
{
	batch->unmet = 0;
	batch->completed = 0;
	batch->pending = 0;
	batch->failed = batch->overflowed;
	if (batch->overflowed)
		cyc_error_set(&link->failure, CYC_UNSUPPORTED,
			      "a batch is too long for the link; this is a bug");
	else if (batch->access_count)
		link->ops->submit(link, batch);
}

int cyc_link_collect(struct cyc_link *link, struct cyc_batch *batch, struct cyc_error *err)
{
	if (batch->pending)
		link->ops->collect(link, batch);
	if (batch->failed) {
		*err = link->failure;
		return err->status;
	}
	batch->completed = batch->access_count;
	return 0;
}

int cyc_link_run(struct cyc_link *link, struct cyc_batch *batch, struct cyc_error *err)
{
	cyc_link_submit(link, batch);
	return cyc_link_collect(link, batch, err);
}

int cyc_link_reconnect(struct cyc_link *link, struct cyc_error *err)
{
	return link->ops->reconnect(link, err);
}

int cyc_link_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
		       struct cyc_error *err)
{
	if (!link->ops->swo_start)
		return cyc_fail(err, CYC_UNSUPPORTED, "%s cannot capture SWO", link->info.name);
	return link->ops->swo_start(link, baud, trace_hz, actual_baud, err);
}

int cyc_link_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
		      struct cyc_error *err)
{
	*size = 0;
	*lost = false;
	return link->ops->swo_read(link, bytes, capacity, size, lost, err);
}

void cyc_link_swo_stop(struct cyc_link *link)
{
	if (link->ops->swo_stop)
		link->ops->swo_stop(link);
}
