/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of Ascend C that is compiled into the user's program: barriers and the launcher. */
#ifndef TWIN_OPERATOR_HPP
#define TWIN_OPERATOR_HPP

#include "runtime.hpp"
#include "tensor.hpp"

#include <cstdio>
#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>

namespace AscendC
{
constexpr uint16_t SYNC_AIC_FLAG = 11;
constexpr uint16_t SYNC_AIV_FLAG = 12;
constexpr uint16_t SYNC_AIC_AIV_FLAG = 13;
constexpr uint16_t SYNC_AIV_ONLY_ALL = 14;

inline int64_t GetBlockIdx()
{
	return g_coreType == AIV_TYPE ? block_idx * g_taskRation + sub_block_idx : block_idx;
}

inline void CrossCoreSetFlag(uint64_t mode, uint64_t flagId)
{
	ffts_cross_core_sync(PIPE_MTE3, 1 | mode << 4 | flagId << 8);
}

inline void WaitEventImpl(uint16_t flagId)
{
	wait_flag_dev(PIPE_S, flagId);
}

inline void CrossCoreWaitFlag(uint16_t flagId)
{
	WaitEventImpl(flagId);
}

template <bool isAIVOnly> void SyncAllImpl()
{
	if (isAIVOnly) {
		CrossCoreSetFlag(0, SYNC_AIV_ONLY_ALL);
		wait_flag_dev(SYNC_AIV_ONLY_ALL);
	} else if (g_coreType == AIV_TYPE) {
		CrossCoreSetFlag(2, SYNC_AIV_FLAG);
		wait_flag_dev(SYNC_AIC_AIV_FLAG);
	} else {
		wait_flag_dev(SYNC_AIV_FLAG);
		CrossCoreSetFlag(0, SYNC_AIC_FLAG);
		wait_flag_dev(SYNC_AIC_FLAG);
		CrossCoreSetFlag(2, SYNC_AIC_AIV_FLAG);
	}
}

/* Joins cubes and vectors where a launch has both, and else its one type. */
inline void SyncAll()
{
	if (g_processNum > block_num)
		SyncAllImpl<false>();
	else
		SyncAllImpl<true>();
}

inline void SoftSyncAllImpl(const GlobalTensor<int32_t> &workspace)
{
	__atomic_add_fetch(workspace.address_, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(workspace.address_, __ATOMIC_SEQ_CST) < g_processNum) {
	}
}

template <typename Kernel, typename... Args>
void RunKernelFunctionOnCpu(Kernel kernel, int64_t numBlocks, Args... args)
{
	pid_t blks[108];

	g_mainPid = getpid();
	void *const workspace = GmAlloc(16 << 20);
	ResetSyncCounters();
	ProcessLock::Create();
	block_num = numBlocks;
	g_processNum = get_process_num();
	(void)fflush(stdout);
	const int32_t count = g_processNum;
	for (int32_t idx = 0; idx < count; idx++) {
		set_block_dim(idx);
		blks[idx] = fork();
		if (blks[idx] == 0) {
			InstallHandlers();
			set_core_type(idx);
			CheckGmValied();
			set_ffts_base_addr(0);
			kernel(args...);
			CheckSyncState();
			exit(0);
		}
	}
	InstallHandlers();
	for (int32_t idx = 0; idx < count; idx++) {
		int status = 1;

		if (waitpid(blks[idx], &status, 0) > 0 && status == 0)
			printf("[SUCCESS][%s][pid %d] exit success!\n", GetCoreName(idx).c_str(), blks[idx]);
	}
	GmFree(workspace);
}
} // namespace AscendC

#endif
