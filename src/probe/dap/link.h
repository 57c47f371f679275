/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_DAP_LINK_H
#define CYC_PROBE_DAP_LINK_H

/* Shared by the files of the CMSIS-DAP back end. */

#include "probe/adi/adi.h"
#include "probe/dap/dap.h"

#define CYC_DAP_MAX_TRANSFERS 255

/* A DAP_Transfer whose answer has not come. */
struct cyc_dap_flight {
	struct cyc_batch *batch;
	struct cyc_transfer transfers[CYC_DAP_MAX_TRANSFERS];
	size_t count;
};

struct cyc_dap {
	struct cyc_adi adi;
	struct cyc_dap_pipe *pipe;
	uint8_t capabilities;
	bool counts_as_arm; /* it has been seen to leave an unmet wait out of its count */
	bool out_of_step;   /* an answer was lost or spoilt, so more may be queued than we know of */
	struct cyc_dap_flight flights[CYC_LINK_MAX_DEPTH];
	size_t oldest;
	size_t in_flight;
};

/* One command other than DAP_Transfer, repeated if its answer is garbled, so it must be safe to repeat.
 * The answer has at least min_size bytes, the command's own among them. Batches in flight land first. */
int cyc_dap_command(struct cyc_dap *dap, const uint8_t *request, size_t size, size_t min_size,
		    const uint8_t **answer, struct cyc_error *err);

/* The next answer from the pipe, which must be to this command and at least min_size long. */
int cyc_dap_receive(struct cyc_dap *dap, uint8_t command, size_t min_size, const uint8_t **answer,
		    size_t *size, struct cyc_error *err);

/* Explains an answer that makes no sense, and notes that the pipe may be out of step. */
int cyc_dap_fail_garbled(struct cyc_dap *dap, const char *what, struct cyc_error *err);

/* Sends a request, after draining the pipe if it is out of step. */
int cyc_dap_send(struct cyc_dap *dap, const uint8_t *request, size_t size, struct cyc_error *err);

/* transfer.c */
void cyc_dap_submit(struct cyc_link *link, struct cyc_batch *batch);
void cyc_dap_collect(struct cyc_link *link, struct cyc_batch *batch);
void cyc_dap_land_all(struct cyc_dap *dap);
int cyc_dap_transfer(struct cyc_adi *adi, const struct cyc_transfer *transfers, size_t count,
		     struct cyc_error *err);

/* swo.c */
int cyc_dap_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
		      struct cyc_error *err);
int cyc_dap_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
		     struct cyc_error *err);
void cyc_dap_swo_stop(struct cyc_link *link);

/* host_waits.c: cyc_dap_submit() for a probe that cannot wait. */
void cyc_dap_submit_waiting_on_host(struct cyc_link *link, struct cyc_batch *batch);

#endif
