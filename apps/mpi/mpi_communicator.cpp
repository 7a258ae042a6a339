// MPI's default handler ends every rank when a call fails, so no status is checked here.

#include <mpi.h>

#include <algorithm>

#include "recon/core/communicator.hpp"

namespace recon {
namespace {

/// MPI counts in 32 bits.
template <class T, class Call>
void in_pieces(std::span<T> values, const Call& call) {
  constexpr std::size_t most = 1 << 28;
  for (std::size_t first = 0; first < values.size(); first += most) {
    call(values.data() + first, int(std::min(most, values.size() - first)));
  }
}

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &local_size_);
    MPI_Comm_rank(machine, &local_rank_);
    MPI_Comm_free(&machine);
  }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;
  ~MpiCommunicator() override { MPI_Finalize(); }

  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int local_size() const override { return local_size_; }
  [[nodiscard]] int local_rank() const override { return local_rank_; }

  void sum(std::span<float> values) override { add(values, MPI_FLOAT); }
  void sum(std::span<double> values) override { add(values, MPI_DOUBLE); }

  void broadcast(std::span<std::byte> bytes, int from) override {
    in_pieces(bytes, [&](void* piece, int count) {
      MPI_Bcast(piece, count, MPI_BYTE, from, MPI_COMM_WORLD);
    });
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  template <class T>
  static void add(std::span<T> values, MPI_Datatype type) {
    in_pieces(values, [&](void* piece, int count) {
      MPI_Allreduce(MPI_IN_PLACE, piece, count, type, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  int size_ = 1;
  int rank_ = 0;
  int local_size_ = 1;
  int local_rank_ = 0;
};

}  // namespace
}  // namespace recon

extern "C" recon::Communicator* recon_join_mpi() { return new recon::MpiCommunicator; }
