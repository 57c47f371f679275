/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stand-in for libcpudebug.so: core identity, shared memory, flags and signal handlers. */
#include "runtime.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <execinfo.h>
#include <fcntl.h>
#include <map>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int64_t block_idx, block_num;
int32_t g_coreType, sub_block_idx, g_taskRation, g_processNum, g_mainPid;
KernelMode g_kernelMode;

namespace
{
constexpr int32_t max_cores = 108;
constexpr int32_t max_flags = 32;

struct Counters {
	sem_t ready[max_cores][max_flags];
	/* Posts so far, by mode and by the first slot of the group that posts. */
	uint32_t posts[3][max_cores][max_flags];
};

Counters *counters;
pthread_rwlock_t *process_lock;
int32_t own_slot;
bool is_coupled;
standin::Wait wait_style;

std::map<void *, std::string> &files()
{
	static std::map<void *, std::string> of_memory;

	return of_memory;
}

void *share(size_t size)
{
	void *map = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED)
		abort();
	return map;
}

int32_t cores_per_block()
{
	if (is_coupled)
		return 1;
	if (g_kernelMode == KernelMode::MIX_MODE)
		return 3;
	return g_kernelMode == KernelMode::MIX_AIC_1_1 ? 2 : 1;
}

CoreType type_of(int32_t slot)
{
	if (is_coupled)
		return MIX_TYPE;
	if (g_kernelMode == KernelMode::AIV_MODE)
		return AIV_TYPE;
	return slot % cores_per_block() == 0 ? AIC_TYPE : AIV_TYPE;
}

/* The cores of one type among the slots from first up to end. */
struct Group {
	int32_t first, end, type;

	uint32_t size() const
	{
		uint32_t count = 0;

		for (int32_t slot = first; slot < end; slot++)
			count += type_of(slot) == type ? 1 : 0;
		return count;
	}
};

/* Wakes every core of `to` once all of `from` have posted. */
void post(uint64_t mode, uint64_t flag, const Group &from, const Group &to)
{
	int32_t leader = from.first;

	while (type_of(leader) != from.type)
		leader++;
	const uint32_t size = from.size();
	if (size == 0 ||
	    __atomic_add_fetch(&counters->posts[mode][leader][flag], 1, __ATOMIC_SEQ_CST) % size != 0)
		return;
	for (int32_t slot = to.first; slot < to.end; slot++)
		if (type_of(slot) == to.type)
			sem_post(&counters->ready[slot][flag]);
}

/* The real handler runs addr2line through popen, whose vfork is a trap for the debugger. */
void Handler(int number)
{
	if (getpid() == g_mainPid) {
		while (wait(nullptr) > 0) {
		}
	} else if (number != SIGINT) {
		printf("[ERROR][%s][pid %d] error happened!\n", AscendC::GetCoreName(own_slot).c_str(),
		       getpid());
		FILE *tool = popen("true", "r"); // NOLINT(cert-env33-c)
		if (tool != nullptr)
			pclose(tool);
	}
	exit(1);
}
} // namespace

int32_t get_process_num()
{
	const int64_t count = block_num * cores_per_block();

	if (count < 1 || count > max_cores)
		abort();
	return static_cast<int32_t>(count);
}

void set_block_dim(int32_t slot)
{
	own_slot = slot;
	block_idx = slot / cores_per_block();
}

void set_core_type(int32_t slot)
{
	g_coreType = type_of(slot);
	sub_block_idx = slot % cores_per_block() == 2 ? 1 : 0;
	g_taskRation = cores_per_block() == 3 ? 2 : 1;
}

void set_ffts_base_addr(uint64_t /* address */)
{
}

void ffts_cross_core_sync(pipe_t /* pipe */, uint64_t message)
{
	const uint64_t mode = message >> 4 & 3;
	const uint64_t flag = message >> 8 & (max_flags - 1);
	const int32_t first = own_slot - own_slot % cores_per_block();
	const Group from = mode == 0 ? Group{ 0, g_processNum, g_coreType }
				     : Group{ first, first + cores_per_block(), g_coreType };
	Group to = from;

	if (mode == 2)
		to.type = g_coreType == AIC_TYPE ? AIV_TYPE : AIC_TYPE;
	post(mode, flag, from, to);
}

void wait_flag_dev(uint16_t flag)
{
	sem_t *ready = &counters->ready[own_slot][flag];

	while (sem_trywait(ready) != 0) {
		if (wait_style == standin::Wait::yield)
			sched_yield();
		if (wait_style == standin::Wait::poll)
			usleep(1000);
		if (wait_style == standin::Wait::sleep && sem_wait(ready) == 0)
			return;
	}
}

void wait_flag_dev(pipe_t /* pipe */, uint16_t flag)
{
	wait_flag_dev(flag);
}

void AscendC::SetKernelMode(KernelMode mode)
{
	g_kernelMode = mode;
}

/* A file in /tmp, mapped so that the memory ends against a page without access. 0xff fills the rest of the
 * first page. */
void *AscendC::GmAlloc(size_t size)
{
	const auto page = static_cast<size_t>(getpagesize());
	const size_t rounded = (size + page - 1) / page * page;
	const std::string name = "/tmp/tmpfile_" + std::to_string(time(nullptr)) + std::to_string(clock()) +
				 std::to_string(files().size()) + "_" + std::to_string(getpid());
	const int file = open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (file < 0 || ftruncate(file, static_cast<off_t>(rounded + page)) != 0)
		abort();
	auto *map = static_cast<char *>(
		mmap(nullptr, rounded + page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
	if (map == MAP_FAILED || mprotect(map + rounded, page, PROT_NONE) != 0 || close(file) != 0)
		abort();
	memset(map, 0xff, rounded - size);
	files()[map + rounded - size] = name;
	return map + rounded - size;
}

void AscendC::GmFree(void *memory)
{
	unlink(files().at(memory).c_str());
	files().erase(memory);
}

void AscendC::ProcessLock::Create()
{
	pthread_rwlockattr_t attributes;

	process_lock = static_cast<pthread_rwlock_t *>(share(sizeof(*process_lock)));
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_rwlock_init(process_lock, &attributes);
}

void AscendC::ProcessLock::Write()
{
	pthread_rwlock_wrlock(process_lock);
}

void AscendC::ProcessLock::Unlock()
{
	pthread_rwlock_unlock(process_lock);
}

void AscendC::CheckGmValied()
{
}

void AscendC::CheckSyncState()
{
}

void AscendC::InstallHandlers()
{
	for (const int number : { SIGILL, SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGABRT, SIGINT })
		if (signal(number, Handler) == SIG_ERR)
			abort();
}

void AscendC::ResetSyncCounters()
{
	counters = static_cast<Counters *>(share(sizeof(Counters)));
	for (auto &core : counters->ready)
		for (sem_t &flag : core)
			sem_init(&flag, 1, 0);
}

std::string AscendC::GetCoreName(int32_t slot)
{
	if (cores_per_block() != 3)
		return "CORE_" + std::to_string(slot);
	if (slot % 3 == 0)
		return "AIC_" + std::to_string(slot / 3);
	return "AIV_" + std::to_string(slot / 3 * 2 + slot % 3 - 1);
}

void standin::configure(bool coupled, Wait wait)
{
	is_coupled = coupled;
	wait_style = wait;
}

/* The layout is the one that the vendor's report script reads. */
void standin::report(const char *code, const void *address)
{
	const std::string name = "npuchk/kernel_" + std::to_string(block_idx) + "_" +
				 std::to_string(sub_block_idx) + (g_coreType == AIC_TYPE ? "_cube" : "_vec") +
				 "_npuchk.log";
	void *frames[16];
	const int count = backtrace(frames, 16);
	char **lines = backtrace_symbols(frames, count);
	static bool begun;

	mkdir("npuchk", 0700);
	FILE *log = fopen(name.c_str(), begun ? "ae" : "we");
	if (log == nullptr || lines == nullptr)
		abort();
	begun = true;
	(void)fprintf(log, "### vadd(%p);\n[V] [%s] on %p\n## BackTrace ##\n", address, code, address);
	for (int i = 0; i < count; i++)
		(void)fprintf(log, "  %s\n", lines[i]);
	(void)fputs("\n", log);
	(void)fclose(log);
	free(static_cast<void *>(lines));
}
