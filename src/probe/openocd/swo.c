/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWO through one of OpenOCD's TPIU objects, whose bytes come on the Tcl port. */
#include "probe/openocd/link.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* _cyccnt's entry `tpiu` holds, for each core, the object that we have enabled and its settings from before.
 * One that the user has enabled refuses to be configured, and so is left alone. */
#define START_SCRIPT                                                                                         \
	"set core [target current]\n"                                                                        \
	"if {[catch {$core cget -ap-num} ap]} {set ap 0}\n"                                                  \
	"if {![llength [tpiu names]]} {\n"                                                                   \
	"  tpiu create cyccnt.tpiu -dap [$core cget -dap] -ap-num $ap\n"                                     \
	"}\n"                                                                                                \
	"set tpiu [lindex [tpiu names] 0]\n"                                                                 \
	"foreach name [tpiu names] {\n"                                                                      \
	"  if {[$name cget -dap] eq [$core cget -dap] && [$name cget -ap-num] == $ap} {\n"                   \
	"    set tpiu $name; break\n"                                                                        \
	"  }\n"                                                                                              \
	"}\n"                                                                                                \
	"foreach option {-protocol -traceclk -pin-freq -formatter -output} {\n"                              \
	"  lappend settings $option [$tpiu cget $option]\n"                                                  \
	"}\n"                                                                                                \
	"if {[catch {$tpiu configure -protocol uart -traceclk %u -pin-freq %u -formatter 0 -output -}]} {\n" \
	"  return busy\n"                                                                                    \
	"}\n"                                                                                                \
	"dict set ::_cyccnt tpiu $core [list $tpiu $settings]\n"                                             \
	"if {[catch {$tpiu enable}]} {return 0}\n"                                                           \
	"if {[catch {tcl trace on}]} {tcl_trace on}\n"                                                       \
	"$tpiu cget -pin-freq"

static const char stop_script[] =
	"if {[catch {tcl trace off}]} {tcl_trace off}\n"
	"if {[dict exists $::_cyccnt tpiu [target current]]} {\n"
	"  lassign [dict get $::_cyccnt tpiu [target current]] tpiu settings\n"
	"  dict unset ::_cyccnt tpiu [target current]\n"
	"  catch {$tpiu disable}\n"
	"  foreach {option value} $settings {catch {$tpiu configure $option $value}}\n"
	"}";

void cyc_openocd_swo_stop(struct cyc_link *link)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;
	struct cyc_error ignored;
	char *result;

	if (openocd->traces)
		cyc_openocd_call(&openocd->rpc, stop_script, CYC_OPENOCD_TIMEOUT_NS, &result, &ignored);
	openocd->traces = false;
}

int cyc_openocd_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
			  struct cyc_error *err)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;
	char script[sizeof(START_SCRIPT) + 32];
	char *result;

	/* A killed run may have left its capture on. */
	openocd->traces = true;
	cyc_openocd_swo_stop(link);
	openocd->rpc.trace_size = 0;
	openocd->rpc.trace_lost = false;
	openocd->traces = true;
	snprintf(script, sizeof(script), START_SCRIPT, trace_hz, baud);

	const int status = cyc_openocd_call(&openocd->rpc, script, CYC_OPENOCD_TIMEOUT_NS, &result, err);

	if (status)
		return status;
	if (strcmp(result, "busy") == 0)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"OpenOCD captures SWO for someone else already; disable its TPIU first");
	*actual_baud = (uint32_t)strtoul(result, NULL, 10);
	if (*actual_baud)
		return 0;
	cyc_openocd_swo_stop(link);
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"OpenOCD cannot capture SWO at %u baud with this probe and chip; try another --swo rate",
		baud);
}

int cyc_openocd_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
			 struct cyc_error *err)
{
	struct cyc_openocd_rpc *rpc = &((struct cyc_openocd *)link)->rpc;
	const int status = cyc_openocd_listen(rpc, err);

	if (status)
		return status;
	/* A gap may lie anywhere in what is held, so none of it is handed on. */
	*lost = rpc->trace_lost;
	if (*lost)
		rpc->trace_size = 0;
	rpc->trace_lost = false;
	*size = CYC_MIN(capacity, rpc->trace_size);
	memcpy(bytes, rpc->trace, *size);
	rpc->trace_size -= *size;
	memmove(rpc->trace, rpc->trace + *size, rpc->trace_size);
	return 0;
}
