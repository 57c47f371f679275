/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/options.h"

#include "base/array.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>
#include <strings.h>

#define MIN_SPEED_HZ 50000
#define MAX_SPEED_HZ 200000000
#define MIN_SWO_BAUD 9600
#define MAX_SWO_BAUD 200000000

static const char *const kind_names[] = {
	[CYC_PROBE_ANY] = "any",       [CYC_PROBE_CMSIS_DAP] = "cmsis-dap", [CYC_PROBE_JLINK] = "jlink",
	[CYC_PROBE_STLINK] = "stlink", [CYC_PROBE_OPENOCD] = "openocd",
};

const char *cyc_probe_kind_name(enum cyc_probe_kind kind)
{
	return kind_names[kind];
}

int cyc_probe_set_selector(struct cyc_probe_options *options, const char *text, struct cyc_error *err)
{
	const size_t length = strcspn(text, ":");
	const char *id = text[length] ? text + length + 1 : "";

	if (strlen(id) >= sizeof(options->id))
		return cyc_fail(err, CYC_INVALID, "the text after the colon is too long");
	for (size_t kind = CYC_PROBE_CMSIS_DAP; kind < CYC_COUNT(kind_names); kind++) {
		if (strlen(kind_names[kind]) == length && strncasecmp(text, kind_names[kind], length) == 0) {
			options->kind = (enum cyc_probe_kind)kind;
			cyc_text_copy(options->id, sizeof(options->id), id);
			return 0;
		}
	}
	return cyc_fail(
		err, CYC_INVALID,
		"'%s' is not cmsis-dap[:SERIAL], jlink[:SERIAL], stlink[:SERIAL] or openocd[:HOST:PORT]",
		text);
}

int cyc_probe_set_usb_path(struct cyc_probe_options *options, const char *text, struct cyc_error *err)
{
	if (text[strspn(text, "0123456789.-")] || !strchr(text, '-') ||
	    strlen(text) >= sizeof(options->usb_path))
		return cyc_fail(err, CYC_INVALID,
				"'%s' is not a USB path such as 1-4.2; 'cyccnt probes' lists them", text);
	cyc_text_copy(options->usb_path, sizeof(options->usb_path), text);
	return 0;
}

int cyc_probe_set_core(struct cyc_probe_options *options, const char *text, struct cyc_error *err)
{
	uint64_t value;
	const int status = cyc_parse_integer(text, 0, 15, &value, err);

	if (!status)
		options->core = (uint32_t)value;
	return status;
}

int cyc_probe_set_ap(struct cyc_probe_options *options, const char *text, struct cyc_error *err)
{
	uint64_t value;
	const int status = cyc_parse_integer(text, 0, UINT32_MAX, &value, err);

	if (status)
		return status;
	if (value > UINT8_MAX && value % 0x1000)
		return cyc_fail(err, CYC_INVALID,
				"'%s' is neither a number to 255 nor an ADIv6 address such as 0x2000", text);
	options->has_ap = true;
	options->ap = (uint32_t)value;
	return 0;
}

int cyc_probe_set_speed(struct cyc_probe_options *options, const char *text, struct cyc_error *err)
{
	uint64_t hz;

	if (strcasecmp(text, "auto") == 0) {
		options->speed_hz = CYC_SPEED_AUTO;
		return 0;
	}
	if (cyc_parse_frequency(text, &hz, err))
		return cyc_fail(err, CYC_INVALID, "'%s' is not a frequency such as 400kHz or 10MHz, or auto",
				text);
	if (hz < MIN_SPEED_HZ || hz > MAX_SPEED_HZ)
		return cyc_fail(err, CYC_INVALID, "'%s' is outside 50kHz to 200MHz; a bare number is hertz",
				text);
	options->speed_hz = (uint32_t)hz;
	return 0;
}

int cyc_probe_set_swo(struct cyc_probe_options *options, const char *text, struct cyc_error *err)
{
	uint64_t baud;

	if (cyc_parse_frequency(text, &baud, err) || baud < MIN_SWO_BAUD || baud > MAX_SWO_BAUD)
		return cyc_fail(err, CYC_INVALID, "'%s' is not a baud rate from 9600 to 200M, such as 2M",
				text);
	options->swo_baud = (uint32_t)baud;
	return 0;
}
