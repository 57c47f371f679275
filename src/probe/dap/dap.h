/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_DAP_DAP_H
#define CYC_PROBE_DAP_DAP_H

#include "probe/discovery.h"

#define CYC_DAP_MIN_PACKET 64
#define CYC_DAP_MAX_PACKET 1024

struct cyc_dap_pipe;

/* Carries CMSIS-DAP packets. Answers come in the order of the requests. */
struct cyc_dap_pipe_ops {
	/* Does not wait for the answer. At most CYC_LINK_MAX_DEPTH may be unanswered. */
	int (*send)(struct cyc_dap_pipe *pipe, const uint8_t *request, size_t size, struct cyc_error *err);
	/* The next answer, valid until the next call; *size is 0 if none came in time. It may be called with
	 * no request outstanding, to drain what an earlier program left. */
	int (*receive)(struct cyc_dap_pipe *pipe, uint32_t timeout_ms, const uint8_t **answer, size_t *size,
		       struct cyc_error *err);
	void (*close)(struct cyc_dap_pipe *pipe);
};

struct cyc_dap_pipe {
	const struct cyc_dap_pipe_ops *ops;
	size_t packet_size; /* the link raises it once the probe has said */
	bool pads;          /* answers are filled up to the packet size */
};

int cyc_dap_bulk_open(const struct cyc_probe *probe, struct cyc_dap_pipe **pipe, struct cyc_error *err);
int cyc_dap_hid_open(const struct cyc_probe *probe, struct cyc_dap_pipe **pipe, struct cyc_error *err);

/* Opens the probe's pipe and attaches. */
int cyc_dap_open(const struct cyc_probe *probe, const struct cyc_probe_options *options,
		 struct cyc_link **link, struct cyc_error *err);

#endif
