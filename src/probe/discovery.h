/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_DISCOVERY_H
#define CYC_PROBE_DISCOVERY_H

#include "base/array.h"
#include "probe/link.h"

/* A probe on USB. Its strings are clean text. */
struct cyc_probe {
	enum cyc_probe_kind kind;
	uint16_t vendor_id;
	uint16_t product_id;
	uint16_t release; /* bcdDevice */
	char product[128];
	char serial[128];
	bool has_own_serial; /* not empty, not another probe's too, and fit to type */
	char usb_path[32];
	bool denied; /* this user may not open it */

	/* CMSIS-DAP only. */
	bool is_hid; /* version 1 */
	uint8_t configuration;
	uint8_t interface;
	uint8_t endpoint_out;
	uint8_t endpoint_in;
	uint16_t endpoint_size;
};

typedef CYC_ARRAY(struct cyc_probe) cyc_probe_list;

/* Lists the attached probes in order of USB path. The caller frees list->items. */
int cyc_probe_scan(cyc_probe_list *list, struct cyc_error *err);

/* The one probe that the options select. Fails, with selectors that work, if there is none or several. */
int cyc_probe_choose(const struct cyc_probe_options *options, struct cyc_probe *probe, struct cyc_error *err);

#define CYC_SELECTOR_SIZE 160

/* The options that select this probe: "-p cmsis-dap:SERIAL" or "--usb-path 1-4". */
void cyc_probe_selector(const struct cyc_probe *probe, char *text, size_t size);

/* Fills what a link's info says of the probe and of the options. */
void cyc_probe_describe(const struct cyc_probe *probe, const struct cyc_probe_options *options,
			struct cyc_link_info *info);

/* The causes that every USB back end meets, each with its cure. They return CYC_NO_PROBE. */
int cyc_probe_fail_denied(const struct cyc_probe *probe, struct cyc_error *err);
int cyc_probe_fail_held(const struct cyc_probe *probe, struct cyc_error *err);
int cyc_probe_fail_unplugged(struct cyc_error *err);

#endif
