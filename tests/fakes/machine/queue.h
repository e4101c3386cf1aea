// The work that is enqueued and has not ended.
//
// It runs when someone asks about it or waits for it, and otherwise after a few milliseconds. So it is still
// outstanding for a tool that forgets to ask, while one that does ask gets the same answer in every run.
#pragma once

#include "tests/fakes/machine/work.h"

namespace fake {

// The stream is a resolved one that is not being captured.
void enqueue(CUstream stream, Operation operation, uint64_t graph_node = 0, std::shared_ptr<Work> also_after = {});

// Runs all that can run without waiting.
void advance();
// These give up the machine's lock while they wait, and fail the process if the wait seems endless.
void wait_for(const std::shared_ptr<Work>& work);
void wait_for(CUcontext context);

// For a call that waits for the whole context. The program's work may be waiting for a call that the tool holds back,
// so a tool must know that there is none.
void barrier(CUcontext context, const std::string& call);

}  // namespace fake
