// Runs faulty code as its author meant it: the whole block in lock step.
//
// The threads that are furthest behind always take the next step, together. So lanes join right after a branch,
// rounds of a loop line up, a warp call takes the lanes that reach it, and threads that skip a barrier stand still.
//
// Barriers in the arms of one branch are one barrier. A run discovers them when disjoint sets of threads pass one
// barrier and then a later one, and notes how far the second set had to go. The next run lets it go that far first.
#include <algorithm>
#include <bitset>
#include <fstream>
#include <map>
#include <numeric>

#include "emulator.h"

namespace simt {

namespace {

using Set = std::bitset<1024>;

struct Passage {
    Position barrier;
    Set took_part;
    Set met;  // those, and all that have taken a step with them since
};

std::map<Position, Group> ready;
std::map<Position, Position> known_reach, found_reach;  // by barrier: how far others may run to meet it
std::ofstream discoveries;
std::vector<Passage> unpaired;   // barriers that some threads passed, and have met no others at one since
std::vector<Position> furthest;  // by thread, since the last barrier

Set set_of(const Group& group) {
    Set members;
    for (int id : group) members[id] = true;
    return members;
}

bool at_barrier(const Group& group) { return threads[group[0]].op >= SYNC && threads[group[0]].op != STEP; }

// A mask counts if it could be meant: all the callers that it names pass it. Otherwise all callers take part.
void finish_warp_calls(int warp, unsigned lanes) {
    const Thread* first = &threads[warp * 32];
    std::map<unsigned, unsigned> callers;
    for (unsigned rest = lanes; rest; rest &= rest - 1) callers[first[__builtin_ctz(rest)].mask] |= rest & -rest;
    if (std::any_of(callers.begin(), callers.end(), [&](auto entry) { return (entry.first & lanes) != entry.second; }))
        return finish_warp_call(warp, lanes);
    for (auto [mask, group] : callers) finish_warp_call(warp, group);
}

int company_of(const Group& group, const unsigned* lanes) {
    if (group.size() == threads.size()) return WITH_BLOCK;
    for (size_t warp = 0; warp * 32 < threads.size(); ++warp)
        if (lanes[warp] && size_t(__builtin_popcount(lanes[warp])) < std::min<size_t>(32, threads.size() - warp * 32))
            return WITH_SOME_LANES;
    return WITH_SOME_WARPS;
}

void advance(Group group) {
    if (!std::is_sorted(group.begin(), group.end())) std::sort(group.begin(), group.end());
    unsigned lanes[32] = {};
    for (int id : group) lanes[id / 32] |= 1u << id % 32;
    const Thread& first = threads[group[0]];
    if (!first.position.empty()) cover(first.position.back(), company_of(group, lanes));
    if (first.state == Thread::WAITING) {
        const bool is_counted = first.op == COUNTED || first.op == ARRIVE;
        if (is_counted) group.clear();
        for (int warp = 0; warp < 32; ++warp) {
            if (!lanes[warp]) continue;
            if (first.op == SYNCWARP || is_counted) order_lanes(warp, lanes[warp]);
            if (!is_counted) finish_warp_calls(warp, lanes[warp]);
            else
                for (int freed : arrive_at_counted(warp, lanes[warp])) group.push_back(freed);
        }
    }
    const Set members = unpaired.empty() ? Set() : set_of(group);
    for (Passage& passage : unpaired)
        if ((members & passage.took_part).any()) passage.met |= members;
    // Which lane's store or atomic comes last is undefined, so the two schedules differ in that.
    if (schedule % 2) std::reverse(group.begin(), group.end());
    auto place = ready.end();
    for (int id : group) {
        resume(id);
        const Thread& thread = threads[id];
        if (thread.state == Thread::EXITED) continue;
        if (place == ready.end() || place->first != thread.position) place = ready.try_emplace(thread.position).first;
        place->second.push_back(id);
        if (!unpaired.empty() && furthest[id] < thread.position) furthest[id] = thread.position;
    }
    commit_stores();
}

void write(const Position& position) {
    discoveries << position.size();
    for (uintptr_t address : position) discoveries << ' ' << address;
    discoveries << std::endl;
}

bool read(std::istream& input, Position& position) {
    size_t size = 0;
    input >> size;
    position.resize(size);
    for (uintptr_t& address : position) input >> address;
    return bool(input);
}

// Threads in the arms of one branch have not met since the earlier barrier. Under opposite guards they have, and
// then the second guard takes all the rest. Any other two sets are disjoint only by chance.
bool are_paired(const Passage& earlier, const Set& later) {
    return (earlier.met & later).none() || later == (earlier.met & ~earlier.took_part);
}

void look_for_pairing(const Position& barrier, const Group& group) {
    const Set members = set_of(group);
    auto is_over = [&](const Passage& passage) {
        return passage.barrier == barrier ||
               ((members & passage.took_part).any() && (members & ~passage.took_part).any());
    };
    unpaired.erase(std::remove_if(unpaired.begin(), unpaired.end(), is_over), unpaired.end());
    Position reach = barrier;
    for (int id : group) reach = std::max(reach, furthest[id]);
    for (const Passage& passage : unpaired) {
        if (passage.barrier > barrier || !are_paired(passage, members) || found_reach[passage.barrier] >= reach)
            continue;
        found_reach[passage.barrier] = reach;
        write(passage.barrier), write(reach);
    }
    for (Position& position : furthest) position.clear();
    if (group.size() < threads.size()) unpaired.push_back({barrier, members, members});
}

void pass_barrier(const Position& barrier, Group group) {
    std::vector<Group> arms{group};
    if (auto reach = known_reach.find(barrier); reach != known_reach.end()) {
        while (!ready.empty() && ready.begin()->first <= reach->second) {
            Group next = std::move(ready.extract(ready.begin()).mapped());
            if (at_barrier(next)) arms.push_back(next), group.insert(group.end(), next.begin(), next.end());
            else advance(std::move(next));
        }
        if (!ready.empty()) doubt("some threads pair the barrier at " + located(barrier) + " while others skip it");
    }
    if (group.size() < threads.size() || arms.size() > 1) notice(Sign::DIVERGENT);
    look_for_pairing(barrier, group);
    finish_barrier(group);
    for (Group& arm : arms) advance(std::move(arm));
}

}  // namespace

void load_pairings(const char* path) {
    std::ifstream input(path);
    for (Position barrier, reach; read(input, barrier) && read(input, reach);) known_reach[barrier] = reach;
    found_reach = known_reach;
    discoveries.open(path, std::ios::app);
}

void run_block_in_lock_step() {
    unpaired.clear();
    furthest.assign(threads.size(), {});
    Group everyone(threads.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    advance(everyone);
    while (!ready.empty()) {
        auto next = ready.extract(ready.begin());
        if (at_barrier(next.mapped())) pass_barrier(next.key(), std::move(next.mapped()));
        else advance(std::move(next.mapped()));
    }
    require_none_parked();
}

}  // namespace simt
