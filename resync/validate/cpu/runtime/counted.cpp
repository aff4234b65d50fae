// Barriers with an id and a count. Warps come to them whole, and each counts as 32 threads.
#include <algorithm>

#include "emulator.h"

namespace simt {

// passed[w][v]: how many counted barriers warp v is known, by warp w, to have come to.
unsigned passed[32][32];

namespace {

constexpr int BARRIER_IDS = 16;

struct Meeting {
    int arrived = 0;
    unsigned passed[32] = {};
    Group waiting;
} meetings[BARRIER_IDS];

}  // namespace

// The threads that may go on.
Group arrive_at_counted(int warp, unsigned lanes) {
    const int leader = warp * 32 + __builtin_ctz(lanes), id = threads[leader].lane, count = threads[leader].width;
    if (id < 0 || id >= BARRIER_IDS || count <= 0 || count % 32)
        fault(Fault::SYNC, "broken barrier: " + thread_name(leader) + " gives id " + std::to_string(id) + " and count " +
                               std::to_string(count) + " at " + located(threads[leader].position));
    Meeting& meeting = meetings[id];
    Group freed;
    ++passed[warp][warp];
    for (int other = 0; other < 32; ++other) meeting.passed[other] = std::max(meeting.passed[other], passed[warp][other]);
    for (; lanes; lanes &= lanes - 1) {
        const int thread = warp * 32 + __builtin_ctz(lanes);
        threads[thread].state = Thread::PARKED;
        (threads[thread].op == ARRIVE ? freed : meeting.waiting).push_back(thread);
    }
    if ((meeting.arrived += 32) >= count) {
        for (int thread : meeting.waiting) {
            for (int other = 0; other < 32; ++other)
                passed[thread / 32][other] = std::max(passed[thread / 32][other], meeting.passed[other]);
            freed.push_back(thread);
        }
        meeting = {};
    }
    for (int thread : freed) threads[thread].state = Thread::READY;
    return freed;
}

// For when no thread can run. A barrier that only `arrive` came to is forgotten with its block.
void require_none_parked() {
    for (const Meeting& meeting : meetings)
        for (int thread : meeting.waiting)
            fault(Fault::SYNC, "divergent barrier: " + thread_name(thread) + " waits at " + located(threads[thread].position) +
                                   " for " + std::to_string(threads[thread].width) + " threads, and " +
                                   std::to_string(meeting.arrived) + " come");
    if (std::all_of(threads.begin(), threads.end(), [](const Thread& each) { return each.state == Thread::EXITED; }))
        for (Meeting& meeting : meetings) meeting = {};
}

}  // namespace simt
