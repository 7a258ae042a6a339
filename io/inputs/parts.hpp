#pragma once

#include <map>
#include <optional>
#include <span>

#include "io/arrays/arrangement.hpp"
#include "io/inputs/input.hpp"
#include "io/text/units.hpp"
#include "recon/scan/trace_source.hpp"

// Every input format yields a scan's parts. Checking and converting them is common to all.

namespace recon {

/// One array of a scan, such as the emitters' positions.
struct Part {
  SharedArray array;
  Notes notes;
  /// From recon's own file format, whose order of axes is fixed and so is not inferred.
  bool native = false;
  /// In place of the array, signals that only their own format can decode.
  std::shared_ptr<const TraceSource> traces;
  std::string key;         ///< under `input` in a config, such as "reference.tof"
  bool in_config = false;  ///< whether the config names it

  [[nodiscard]] std::string where() const { return array ? array->where() : traces->name(); }
  /// The unit's name, which is empty when none is stated.
  [[nodiscard]] std::string units() const;
  [[nodiscard]] Unit unit(Quantity quantity) const;
  [[nodiscard]] std::optional<double> number(const std::string& name) const;

  /// The ways to read it that its notes and its format leave open.
  [[nodiscard]] std::vector<Arrangement> candidates(const std::vector<Axis>& axes) const;
  /// The only one of them, or else that in the expected order. InputError if there is none, in
  /// which `why` comes before the expected shape.
  [[nodiscard]] Arrangement arrange(const std::vector<Axis>& axes, const char* why) const;
  /// For a table, which has no expected order outside recon's own files.
  [[nodiscard]] Arrangement arrange_table(const std::vector<Axis>& axes, const char* why) const;

  template <class T>
  void read(const Arrangement& order, std::span<T> values) const {
    if (order.is_plain()) return array->read(hdf5::number_type<T>, values.data(), array->whole());
    gather_rows(array->values<T>().data(), order.lengths, order.strides(array->shape()), 0,
                std::ssize(values) / order.lengths.back(), values.data());
  }

  /// In our unit; as stored for Quantity::plain.
  template <class T>
  [[nodiscard]] std::vector<T> read(const Arrangement& order, Quantity quantity) const {
    const Unit stated = quantity == Quantity::plain ? Unit{} : unit(quantity);
    std::vector<T> values = large_vector<T>(array->size(sizeof(T)));
    read(order, std::span(values));
    if (stated.scale != 1 || stated.offset != 0) {
#pragma omp parallel for if (values.size() > 65536)
      for (T& value : values) value = T(stated.scale * value + stated.offset);
    }
    return values;
  }

  /// InputError unless it is a list of finite numbers.
  [[nodiscard]] std::vector<double> read_list(Quantity quantity) const;
};

/// The parts of one scan, by their keys.
class Parts {
 public:
  std::string name;  ///< what messages call the scan
  /// Where a unit is stated in this format, for messages.
  std::string unit_place = "the `units` key in the config's `input`";
  std::string contents;  ///< what its file holds, for a message about a part that is missing

  void set(const std::string& key, Part part);
  void erase(const std::string& key) { parts_.erase(key); }
  /// Null when it is absent.
  [[nodiscard]] const Part* find(const std::string& key) const;
  [[nodiscard]] const Part& require(const std::string& key) const;

  /// Unset when it is absent or NaN.
  [[nodiscard]] std::optional<double> read_scalar(const std::string& key, Quantity quantity) const;

 private:
  std::map<std::string, Part> parts_;
};

/// The parts that can hold a scan's measurements. The first that it has is used.
inline constexpr const char* measurement_keys[] = {"delay", "tof", "signals"};

enum class PartForm { array, list, scalar };

struct PartKind {
  const char* key;
  Quantity quantity;
  PartForm form = PartForm::array;
  bool of_geometry = false;

  /// Such as "/geometry/emitters" or "/reference/tof".
  [[nodiscard]] std::string dataset() const;
};

std::span<const PartKind> part_kinds();

/// Opens the files, whatever their formats, and reads no large array yet.
Parts find_parts(const Input& input);

}  // namespace recon
