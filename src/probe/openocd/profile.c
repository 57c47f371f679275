/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling with OpenOCD's `profile`, its only command that reads one address many times in a round trip. */
#include "probe/openocd/link.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DHCSR 0xe000edf0U
#define DHCSR_S_RESET_ST (1U << 25)
/* Each call costs some round trips, which count where a block is quick. OpenOCD 0.12.0 ends a call that has
 * more time after ten blocks; later versions would go on. */
#define QUICK_BLOCK_NS (100 * CYC_NS_PER_MS)
#define QUICK_BLOCK_ACCESSES 40U
#define LONG_BLOCK_SECONDS 4U
#define USUAL_BLOCK_NS (15 * CYC_NS_PER_MS)

/* A high-level adapter has no block reads. And `profile` resumes a core that it finds halted, so it must not
 * run while a debugger waits for a breakpoint, a watchpoint or a fault. The quickest file is one of ours that
 * has no name on disk; an OpenOCD on another host, or of another user, does not find that name behind the
 * path. */
#define CHECK_SCRIPT                                                                                         \
	"if {[[target current] cget -type] ne {cortex_m} || [string trim [bp][wp]] ne {}} {return no}\n"     \
	"if {[read_memory 0xe000edfc 32 1] & 0x7f1} {return no}\n"                                           \
	"if {![catch {file readlink %s} name] && [string match *%s* $name]} {return local}\n"                \
	"if {[catch {file delete [file tempfile]; unpack abcd -uintle 0 32}]} {return no}\n"                 \
	"return remote"

/* With 0 seconds, `profile` takes one block. If PCSR reads 0 it halts the core instead. It would also resume
 * past a BKPT of the firmware's, unless there is a breakpoint on it. */
static const char procedures[] =
	"proc _cyccnt_halted {} {\n"
	"  set pc [dict get [get_reg pc] pc]\n"
	"  if {[read_memory $pc 16 1] >> 8 != 0xbe} {lappend ::_cyccnt_stops halted; return}\n"
	"  if {![catch {bp $pc 2 hw}]} {lappend ::_cyccnt_stops $pc}\n"
	"}\n"
	"proc _cyccnt_profile {file seconds start end} {\n"
	"  set core [target current]\n"
	"  if {[$core curstate] ne {running}} {$core arp_poll}\n"
	"  if {[$core curstate] eq {halted}} {return stopped}\n"
	"  if {![read_memory 0xe000101c 32 1]} {return off}\n"
	"  set handler [$core cget -event halted]\n"
	"  set level [lindex [debug_level] end]\n"
	"  set ::_cyccnt_stops {}\n"
	"  $core configure -event halted _cyccnt_halted\n"
	"  debug_level 0\n"
	"  set outcome [lindex {ok failed} [expr {[catch {profile $seconds $file $start $end}] != 0}]]\n"
	"  debug_level $level\n"
	"  $core configure -event halted $handler\n"
	"  foreach stop $::_cyccnt_stops {\n"
	"    if {$stop eq {halted}} {set outcome halted} else {rbp $stop; set outcome stopped}\n"
	"  }\n"
	"  unset ::_cyccnt_stops\n"
	"  return $outcome\n"
	"}";

/* The same through a file of OpenOCD's own, which comes back as its size, and the offset and value of each
 * word that is not 0. One that would not fit in an answer comes back as too large to be true. */
static const char remote_procedure[] =
	"proc _cyccnt_fetch {seconds start end} {\n"
	"  set file [file tempfile]\n"
	"  set failed [catch {\n"
	"    set out [_cyccnt_profile $file $seconds $start $end]\n"
	"    set in [open $file rb]; set bytes [$in read]; $in close\n"
	"  }]\n"
	"  file delete $file\n"
	"  if {$failed} {return failed} elseif {$out ne {ok}} {return $out}\n"
	"  set size [string bytelength $bytes]\n"
	"  append out { } $size; append bytes [string repeat \\0 4096]\n"
	"  set no_page [string repeat \\0 4096]; set no_row [string repeat \\0 64]\n"
	"  loop page 0 $size 4096 {\n"
	"    if {[string byterange $bytes $page $page+4095] eq $no_page} continue\n"
	"    loop row $page [+ $page 4096] 64 {\n"
	"      if {[set words [string byterange $bytes $row $row+63]] eq $no_row} continue\n"
	"      loop at 0 64 4 {\n"
	"        if {[set word [unpack $words -uintle [* 8 $at] 32]]} {append out \" [+ $row $at] $word\"}\n"
	"      }\n"
	"    }\n"
	"  }\n"
	"  if {[string bytelength $out] > 130000} {return {ok 4294967295}}\n"
	"  return $out\n"
	"}";

/* `profile` reads DHCSR, and so clears its sign of a reset. When OpenOCD sees that sign, it clears DCRDR. */
#define MARK_SCRIPT "write_memory 0xe000edf8 32 0xc7cc0000"
static const char reset_script[] =
	"if {[read_memory 0xe000edf8 32 1]} {return no}\n" MARK_SCRIPT "\nreturn yes";

static int call(struct cyc_openocd *openocd, const char *script, char **result, struct cyc_error *err)
{
	return cyc_openocd_call(&openocd->rpc, script, CYC_OPENOCD_TIMEOUT_NS, result, err);
}

static int begin(struct cyc_openocd *openocd, struct cyc_error *err)
{
	struct cyc_openocd_profile *profile = &openocd->profile;
	char name[32];
	char script[sizeof(CHECK_SCRIPT) + sizeof(profile->path) + sizeof(name)];
	char *result;

	snprintf(name, sizeof(name), "cyccnt-%" PRIx64, cyc_clock_now());
	profile->file = memfd_create(name, MFD_CLOEXEC);
	profile->has_file = profile->file >= 0;
	profile->block_ns = USUAL_BLOCK_NS;
	snprintf(profile->path, sizeof(profile->path), "/proc/%d/fd/%d", (int)getpid(), profile->file);
	snprintf(script, sizeof(script), CHECK_SCRIPT, profile->path, name);

	int status = call(openocd, script, &result, err);

	profile->is_remote = !status && strcmp(result, "remote") == 0;
	if (!status && !profile->is_remote && strcmp(result, "local") != 0)
		return cyc_fail(err, CYC_UNSUPPORTED, "this OpenOCD cannot sample in blocks");
	if (!status)
		status = call(openocd, "regexp {0\\.12\\.0\\s*$} [version]", &result, err);
	profile->has_long_blocks = !status && !profile->is_remote && strcmp(result, "1") == 0;
	if (!status)
		status = call(openocd, remote_procedure, &result, err);
	if (!status)
		status = call(openocd, procedures, &result, err);
	profile->begun = !status;
	return status;
}

static int take_file(struct cyc_openocd_profile *profile, struct cyc_map *pcs, struct cyc_error *err)
{
	struct stat facts;

	if (fstat(profile->file, &facts))
		return cyc_fail_memory(err);

	const size_t size = (size_t)facts.st_size;
	uint8_t *bytes =
		size ? mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, profile->file, 0) : NULL;

	if (bytes == MAP_FAILED)
		return cyc_fail_memory(err);

	const int status = cyc_histogram_take(&profile->histogram, bytes, size, pcs, err);

	if (bytes)
		munmap(bytes, size);
	return status;
}

static int miss_block(struct cyc_openocd_profile *profile, const char *cause, uint64_t start_ns,
		      struct cyc_pc_samples *samples, struct cyc_error *err)
{
	samples->halted_core = strcmp(cause, "halted") == 0;
	if (strcmp(cause, "stopped") == 0) {
		/* A halted core's PCSR has no address, at the usual rate. */
		cyc_clock_sleep_until(start_ns + profile->block_ns);
		return cyc_map_add(&samples->pcs, CYC_HISTOGRAM_NO_ADDRESS, CYC_HISTOGRAM_BLOCK)
			       ? 0
			       : cyc_fail_memory(err);
	}

	/* The DWT is off. Where that can happen, it can also happen just before `profile`, which then halts.
	 */
	const int status = cyc_histogram_flush(&profile->histogram, &samples->pcs, err);

	return status ? status : cyc_fail(err, CYC_UNSUPPORTED, "the DWT does not stay on");
}

static int take_block(struct cyc_openocd *openocd, struct cyc_pc_samples *samples, struct cyc_error *err)
{
	struct cyc_openocd_profile *profile = &openocd->profile;
	const struct cyc_address_range range = cyc_histogram_next(&profile->histogram);
	const uint32_t reads = cyc_histogram_next_reads(&profile->histogram);
	const uint32_t seconds = reads == CYC_HISTOGRAM_BLOCK ? 0 : LONG_BLOCK_SECONDS;
	const uint64_t start_ns = cyc_clock_now();
	char script[sizeof(MARK_SCRIPT) + sizeof(profile->path) + 64];
	char *result;

	if (ftruncate(profile->file, 0))
		return cyc_fail_memory(err);
	snprintf(script, sizeof(script), "%s;_cyccnt_%s %s %u %#x %#x", profile->marked ? "" : MARK_SCRIPT,
		 profile->is_remote ? "fetch" : "profile", profile->is_remote ? "" : profile->path, seconds,
		 range.start, range.end);

	const int status = cyc_openocd_call(&openocd->rpc, script,
					    CYC_OPENOCD_TIMEOUT_NS + CYC_HISTOGRAM_BLOCK * openocd->access_ns,
					    &result, err);

	if (status == CYC_NO_PROBE)
		return status;

	const uint64_t took_ns = cyc_clock_now() - start_ns;

	/* A long block that ran out of time has an unknown number of reads. */
	if (status || strcmp(result, "failed") == 0 || (seconds && took_ns >= seconds * CYC_NS_PER_S))
		return cyc_fail(err, CYC_FAULT, "OpenOCD failed to read the core's PC samples");
	profile->marked = profile->unchecked = strncmp(result, "ok", 2) == 0;
	if (!profile->marked)
		return miss_block(profile, result, start_ns, samples, err);

	const int taken = profile->is_remote ? cyc_histogram_take_words(&profile->histogram, result + 2,
									&samples->pcs, err)
					     : take_file(profile, &samples->pcs, err);

	profile->block_ns = took_ns * CYC_HISTOGRAM_BLOCK / reads;
	profile->histogram.takes_long_blocks =
		profile->has_long_blocks &&
		profile->block_ns < CYC_MIN(QUICK_BLOCK_NS, QUICK_BLOCK_ACCESSES * openocd->access_ns);
	return taken;
}

static void forget(struct cyc_openocd_profile *profile)
{
	if (profile->has_file)
		close(profile->file);
	cyc_histogram_release(&profile->histogram);
	*profile = (struct cyc_openocd_profile){ 0 };
}

int cyc_openocd_sample(struct cyc_link *link, bool last, struct cyc_pc_samples *samples,
		       struct cyc_error *err)
{
	struct cyc_openocd *openocd = (struct cyc_openocd *)link;
	struct cyc_openocd_profile *profile = &openocd->profile;
	int status = last ? cyc_histogram_flush(&profile->histogram, &samples->pcs, err) : 0;

	if (!last && !profile->begun)
		status = begin(openocd, err);
	/* Even the shortest run has samples. */
	for (bool more = !last; more && !status;) {
		status = take_block(openocd, samples, err);
		more = profile->marked && cyc_histogram_is_preparing(&profile->histogram);
	}
	if (last || !profile->begun || status == CYC_UNSUPPORTED)
		cyc_openocd_profile_end(openocd);
	return status;
}

void cyc_openocd_profile_end(struct cyc_openocd *openocd)
{
	struct cyc_error ignored;
	char *result;

	if (openocd->profile.begun && !openocd->rpc.lost)
		call(openocd, "foreach name {profile halted fetch} {rename _cyccnt_$name {}}", &result,
		     &ignored);
	forget(&openocd->profile);
}

int cyc_openocd_profile_mend_status(struct cyc_openocd *openocd, struct cyc_batch *batch,
				    struct cyc_error *err)
{
	struct cyc_openocd_profile *profile = &openocd->profile;
	uint32_t *dhcsr = NULL;
	char *result;

	for (size_t i = 0; i < batch->access_count; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		/* Whoever moves the core uses DCRDR too. */
		profile->marked &= access->kind != CYC_ACCESS_WRITE;
		if (!dhcsr && access->kind == CYC_ACCESS_READ && access->address == DHCSR)
			dhcsr = &batch->values[access->slot];
	}
	if (!dhcsr || !profile->marked || !profile->unchecked)
		return 0;
	profile->unchecked = false;

	const int status = call(openocd, reset_script, &result, err);

	if (!status && strcmp(result, "yes") == 0)
		*dhcsr |= DHCSR_S_RESET_ST;
	return status == CYC_NO_PROBE ? status : 0;
}
