/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/discovery.h"

#include "base/text.h"
#include "probe/usb.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SHELL_SAFE "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

/* A J-Link's serial is a number, which USB pads with zeros and its label does not. */
static const char *significant(enum cyc_probe_kind kind, const char *serial)
{
	return kind == CYC_PROBE_JLINK ? serial + strspn(serial, "0") : serial;
}

static bool has_serial(const struct cyc_probe *probe, const char *serial)
{
	return strcasecmp(significant(probe->kind, probe->serial), significant(probe->kind, serial)) == 0;
}

static bool is_selected(const struct cyc_probe *probe, const struct cyc_probe_options *options)
{
	return (options->kind == CYC_PROBE_ANY || options->kind == probe->kind) &&
	       (!options->id[0] || has_serial(probe, options->id)) &&
	       (!options->usb_path[0] || strcmp(probe->usb_path, options->usb_path) == 0);
}

static int by_usb_path(const void *a, const void *b)
{
	return strverscmp(((const struct cyc_probe *)a)->usb_path, ((const struct cyc_probe *)b)->usb_path);
}

int cyc_probe_scan(cyc_probe_list *list, struct cyc_error *err)
{
#if HAVE_CMSIS_DAP || HAVE_JLINK
	const int status = cyc_usb_scan(list, err);
#else
	const int status = cyc_fail(err, CYC_UNSUPPORTED,
				    "this build of cyccnt lacks libusb; reach the probe through OpenOCD, "
				    "with -f or --probe openocd");
#endif

	if (status || !list->count)
		return status;
	qsort(list->items, list->count, sizeof(*list->items), by_usb_path);
	for (size_t i = 0; i < list->count; i++) {
		struct cyc_probe *probe = &list->items[i];

		probe->has_own_serial = probe->serial[0] && !probe->serial[strspn(probe->serial, SHELL_SAFE)];
		for (size_t j = 0; j < list->count; j++) {
			if (j != i && list->items[j].kind == probe->kind &&
			    has_serial(&list->items[j], probe->serial))
				probe->has_own_serial = false;
		}
	}
	return 0;
}

void cyc_probe_selector(const struct cyc_probe *probe, char *text, size_t size)
{
	if (probe->has_own_serial)
		snprintf(text, size, "-p %s:%s", cyc_probe_kind_name(probe->kind), probe->serial);
	else
		snprintf(text, size, "--usb-path %s", probe->usb_path);
}

static int refuse_choice(const cyc_probe_list *list, size_t matches, struct cyc_error *err)
{
	if (!list->count)
		return cyc_fail(
			err, CYC_NO_PROBE,
			"no probe is attached; plug in a CMSIS-DAP, J-Link or ST-Link, or reach any other "
			"through OpenOCD with -f BOARD.cfg");
	if (matches)
		cyc_error_set(err, CYC_INVALID, "%zu probes fit; choose one:", matches);
	else
		cyc_error_set(err, CYC_NO_PROBE, "that probe is not attached; these are:");
	for (size_t i = 0; i < list->count; i++) {
		char selector[CYC_SELECTOR_SIZE];

		cyc_probe_selector(&list->items[i], selector, sizeof(selector));
		cyc_error_append(err, "\n  %-32s  %s", selector, list->items[i].product);
	}
	return err->status;
}

int cyc_probe_choose(const struct cyc_probe_options *options, struct cyc_probe *probe, struct cyc_error *err)
{
	cyc_probe_list list = { 0 };
	size_t matches = 0;
	int status = cyc_probe_scan(&list, err);

	for (size_t i = 0; i < list.count; i++) {
		if (is_selected(&list.items[i], options)) {
			*probe = list.items[i];
			matches++;
		}
	}
	if (!status && matches != 1)
		status = refuse_choice(&list, matches, err);
	else if (!status && probe->denied)
		status = cyc_probe_fail_denied(probe, err);
	free(list.items);
	return status;
}

void cyc_probe_describe(const struct cyc_probe *probe, const struct cyc_probe_options *options,
			struct cyc_link_info *info)
{
	const bool by_serial = probe->has_own_serial;

	snprintf(info->name, sizeof(info->name), "%s%c%s", cyc_probe_kind_name(probe->kind),
		 by_serial ? ':' : '@', by_serial ? probe->serial : probe->usb_path);
	cyc_text_copy(info->product, sizeof(info->product), probe->product);
	info->core = options->core;
	info->speed_hz = options->speed_hz ? options->speed_hz : CYC_DEFAULT_SPEED_HZ;
}
