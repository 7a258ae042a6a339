#include "io/arrays/mat5.hpp"

#include "kernels/runtime/error.hpp"

#ifdef RECON_HAS_MATIO
#include <matio.h>

#include <fstream>
#include <map>
#include <mutex>
#include <set>

namespace recon {
namespace {

/// matio reports most failures only to its log.
thread_local std::string last_error;

void log_error(int level, char* message) {
  if (level <= MATIO_LOG_LEVEL_CRITICAL) last_error = message;
}

struct OpenFile {
  std::string name;
  std::unique_ptr<mat_t, int (*)(mat_t*)> handle{nullptr, Mat_Close};
  std::mutex loading;

  void require(bool succeeded) const {
    const std::string reason = std::exchange(last_error, {});
    if (succeeded && reason.empty()) return;
    throw InputError("{}: cannot read{}{}; check that it is a complete MAT file", name,
                     reason.empty() ? "" : ": ", reason);
  }
};

/// One at the top of the file. Its fields and cells belong to it.
struct MatVariable {
  std::shared_ptr<OpenFile> file;
  std::unique_ptr<matvar_t, void (*)(matvar_t*)> root{nullptr, Mat_VarFree};
  Mat5Place place;
  bool loaded = false;

  void load() {
    const std::lock_guard lock(file->loading);
    if (!loaded) file->require(Mat_VarReadDataAll(file->handle.get(), root.get()) == 0);
    loaded = true;
  }
};

/// By the declared class, to which matio converts what was stored in fewer bytes.
NumberType type_of(const matvar_t& array) {
  const matio_classes kind = array.class_type;
  if (kind == MAT_C_CHAR) return {false, false, std::max(1, array.data_size)};
  const bool is_float = kind == MAT_C_DOUBLE || kind == MAT_C_SINGLE;
  const bool is_unsigned =
      kind == MAT_C_UINT8 || kind == MAT_C_UINT16 || kind == MAT_C_UINT32 || kind == MAT_C_UINT64;
  return {is_float, !is_unsigned, int(Mat_SizeOfClass(kind))};
}

Shape shape_of(const matvar_t& array) {
  return {std::reverse_iterator(array.dims + array.rank), std::reverse_iterator(array.dims)};
}

/// Text, or an array within a struct or cell, whose variable is loaded whole.
class MatArray final : public StoredArray {
 public:
  MatArray(const std::string& where, std::shared_ptr<MatVariable> variable, matvar_t& array)
      : StoredArray({where, shape_of(array), type_of(array), true}),
        variable_(std::move(variable)),
        array_(array) {}

  void read(NumberType to_type, void* values, const Slab& slab) const override {
    variable_->load();
    variable_->file->require(array_.data != nullptr &&
                             Index(array_.nbytes) >= size() * type_of(array_).bytes);
    copy_slab(type_of(array_), array_.data, shape(), to_type, values, slab);
  }

 private:
  std::shared_ptr<MatVariable> variable_;
  matvar_t& array_;
};

class Mat5Arrays final : public ArrayFile {
 public:
  Mat5Arrays(const std::string& path, const std::vector<Mat5Place>& places) : path_(path) {
    [[maybe_unused]] static const int once = Mat_LogInitFunc("recon", log_error);
    const auto file = std::make_shared<OpenFile>();
    file->name = path;
    file->handle.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    file->require(file->handle != nullptr);
    for (const Mat5Place& place : places) {
      if (!place.object.empty()) objects_.insert(place.object);
      matvar_t* const root = Mat_VarReadNextInfo(file->handle.get());
      if (root == nullptr) break;
      const auto variable = std::make_shared<MatVariable>();
      variable->file = file;
      variable->place = place;
      variable->root.reset(root);
      if (place.object.empty() && root->name != nullptr && *root->name != '\0')
        add(root->name, variable, root);
    }
    last_error.clear();  // unreadable variables matter only once they are asked for
  }

  [[nodiscard]] SharedArray find(const std::string& name) const override {
    const std::string top = name.substr(0, name.find_first_of(".({"));
    if (objects_.contains(top)) refuse_matlab_object(path_ + ": " + top);
    const auto found = entries_.find(as_listed(name));
    if (found == entries_.end()) return nullptr;
    const auto& [variable, array] = found->second;
    const std::string where = path_ + ": " + name;
    const matio_classes kind = array->class_type;
    if (kind == MAT_C_OPAQUE || kind == MAT_C_OBJECT) refuse_matlab_object(where);
    if (kind == MAT_C_EMPTY) return array_in_memory(where, {0}, {});
    if (array->isComplex != 0 || array->rank < 1 || array->dims == nullptr ||
        (kind != MAT_C_CHAR && (kind < MAT_C_DOUBLE || kind > MAT_C_UINT64))) {
      throw InputError("{} does not hold real numbers; save it as a full, real matrix", where);
    }
    const Shape shape = shape_of(*array);
    if (variable->place.count > 0) {
      variable->file->require(variable->place.count == product(shape));
      return stream_mat5({where, shape, type_of(*array), true}, path_, variable->place);
    }
    return std::make_shared<MatArray>(where, variable, *array);
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all(objects_.begin(), objects_.end());
    all.reserve(all.size() + entries_.size());
    for (const auto& entry : entries_) all.push_back(entry.first);
    return all;
  }

 private:
  /// Without the subscript of any struct that is alone in its array.
  [[nodiscard]] std::string as_listed(std::string name) const {
    for (auto at = name.find("(1)."); at != std::string::npos; at = name.find("(1).", at + 1)) {
      if (lone_structs_.contains(name.substr(0, at))) name.erase(at, 3);
    }
    return name;
  }

  void add(const std::string& name, const std::shared_ptr<MatVariable>& variable, matvar_t* array) {
    if (array == nullptr) return;
    const bool is_struct = array->class_type == MAT_C_STRUCT;
    if (!is_struct && array->class_type != MAT_C_CELL) {
      entries_[name] = {variable, array};
      return;
    }
    const Index count = array->data != nullptr ? product(shape_of(*array)) : 0;
    if (is_struct && count == 1) lone_structs_.insert(name);
    for (Index i = 0; i < count; ++i) {
      if (!is_struct)
        add(fmt::format("{}{{{}}}", name, i + 1), variable, Mat_VarGetCell(array, int(i)));
      const std::string element = count == 1 ? name : fmt::format("{}({})", name, i + 1);
      for (unsigned field = 0; field < Mat_VarGetNumberOfFields(array); ++field) {
        add(element + '.' + Mat_VarGetStructFieldnames(array)[field], variable,
            Mat_VarGetStructFieldByIndex(array, field, i));
      }
    }
  }

  std::string path_;
  std::map<std::string, std::pair<std::shared_ptr<MatVariable>, matvar_t*>> entries_;
  std::set<std::string> lone_structs_;
  std::set<std::string> objects_;
};

}  // namespace

std::shared_ptr<const ArrayFile> open_mat5(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return std::make_shared<Mat5Arrays>(path.string(), check_mat5_structure(file, path.string()));
}

}  // namespace recon

#else

std::shared_ptr<const recon::ArrayFile> recon::open_mat5(const std::filesystem::path& path) {
  throw InputError("{}: recon was built without matio; install it and rebuild, or save with -v7.3",
                   path.string());
}

#endif
