// The CRC-32 of many packets, one to a thread, by a table in shared memory.
#define BENCH_NAME "crc32"
#include "programs.h"

const int WORDS = 64;

__host__ __device__ inline unsigned shiftOut(unsigned crc, int bits) {
    for (int i = 0; i < bits; i++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    return crc;
}

__global__ void checksum(const unsigned* packets, unsigned* sums) {
    __shared__ unsigned table[256];
    table[threadIdx.x] = shiftOut(threadIdx.x, 8);
    __syncthreads();
    const int packet = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned crc = ~0u;
    for (int w = 0; w < WORDS; w++) {
        crc ^= packets[packet * WORDS + w];
        for (int byte = 0; byte < 4; byte++) crc = table[crc & 255] ^ crc >> 8;
    }
    sums[packet] = ~crc;
}

int main() {
    const int count = 200 * 256;
    Rng rng;
    std::vector<unsigned> packets(count * WORDS);
    for (unsigned& word : packets) word = rng.next();
    unsigned *dPackets = toDevice(packets), *dSums = deviceAlloc<unsigned>(count);

    checksum<<<count / 256, 256>>>(dPackets, dSums);

    const std::vector<unsigned> sums = toHost(dSums, count);
    bool ok = true;
    for (int packet = 0; packet < count; packet += SAMPLE) {
        unsigned crc = ~0u;
        for (int w = 0; w < WORDS; w++) crc = shiftOut(crc ^ packets[packet * WORDS + w], 32);
        ok &= sums[packet] == ~crc;
    }
    return verdict(ok);
}
