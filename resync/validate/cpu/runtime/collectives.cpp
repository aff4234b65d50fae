// The results of votes, shuffles and barriers, once a scheduler has chosen who takes part.
#include "emulator.h"

namespace simt {
namespace {

int source_lane(const Thread& thread, int lane) {
    int first = lane & -thread.width, last = first + thread.width - 1, operand = thread.lane & 31;
    switch (thread.op) {
        case SHFL: return first + (operand & (thread.width - 1));
        case UP: return lane - operand >= first ? lane - operand : lane;
        case DOWN: return lane + operand <= last ? lane + operand : lane;
        default: return (lane ^ operand) <= last ? lane ^ operand : lane;
    }
}

unsigned lanes_holding(const Thread* warp, unsigned lanes, Bits value) {
    unsigned found = 0;
    for (int lane = 0; lane < 32; ++lane)
        if (lanes >> lane & 1 && warp[lane].value == value) found |= 1u << lane;
    return found;
}

}  // namespace

void finish_warp_call(int warp, unsigned lanes) {
    Thread* first = &threads[warp * 32];
    const unsigned votes = lanes & ~lanes_holding(first, lanes, 0);
    for (unsigned rest = lanes; rest; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        Thread& thread = first[lane];
        thread.state = Thread::READY;
        switch (thread.op) {
            case SYNCWARP: break;
            case ACTIVEMASK: thread.result = lanes; break;
            case BALLOT: thread.result = votes; break;
            case ANY: thread.result = votes != 0; break;
            case ALL: thread.result = votes == lanes; break;
            case MATCH: thread.result = lanes_holding(first, lanes, thread.value); break;
            default:
                // Reading an absent lane is harmless unless the value is used, and then the schedules disagree.
                const int source = source_lane(thread, lane);
                const bool has_width = thread.width > 0 && thread.width <= 32 && !(thread.width & (thread.width - 1));
                if (has_width && lanes >> source & 1) thread.result = first[source].value;
                else thread.result = chance(), notice(Sign::UNDEFINED);
        }
    }
}

void finish_barrier(const Group& group) {
    size_t votes = 0;
    for (int id : group) votes += threads[id].value;
    for (int id : group) {
        Thread& thread = threads[id];
        thread.state = Thread::READY;
        thread.result = thread.op == COUNT ? votes : thread.op == AND ? votes == group.size() : votes != 0;
    }
    order_block();
}

}  // namespace simt
