#include "native/values.h"

#include <algorithm>
#include <limits>
#include <memory>

#include "native/array.h"

namespace pixact::python {
namespace {

[[noreturn]] void refuse(std::string_view name, nb::handle given, std::string_view wanted) {
  PyErr_Clear();
  const nb::str shown(nb::module_::import_("reprlib").attr("repr")(given));
  fail_type("{} must be {}, not {}", name, wanted, shown.c_str());
}

bool is_sequence(nb::handle given) {
  return PyList_Check(given.ptr()) || PyTuple_Check(given.ptr());
}

nb::object item_of(nb::handle sequence, std::size_t index) {
  PyObject* item = PySequence_GetItem(sequence.ptr(), static_cast<Py_ssize_t>(index));
  if (item == nullptr) nb::raise_python_error();
  return nb::steal(item);
}

bool is_plain_number(nb::handle given) {
  return PyFloat_CheckExact(given.ptr()) || PyLong_CheckExact(given.ptr());
}

/// An array or another sequence as nested lists; anything else as it is.
nb::object as_lists(nb::handle given) {
  if (is_plain_number(given) || is_sequence(given)) return nb::borrow(given);
  if (const nb::object tolist = nb::getattr(given, "tolist", nb::none()); !tolist.is_none()) {
    return tolist();
  }
  return from_libraries("as_lists")(given);
}

/// The numbers of nested sequences, and the length of the innermost, which is 0 for a lone number.
struct Numbers {
  Numbers(std::string_view name, nb::handle given) {
    all.reserve(9);
    if (!take_floats(given)) collect(name, given, 0);
  }

  std::vector<double> all;
  std::size_t columns = 0;

 private:
  /// A shortcut for the usual matrix: a contiguous NumPy array of floats.
  bool take_floats(nb::handle given) {
    if (!is_numpy_array(given)) return false;
    Py_buffer buffer;
    if (PyObject_GetBuffer(given.ptr(), &buffer, PyBUF_ND | PyBUF_FORMAT) != 0) {
      PyErr_Clear();
      return false;
    }
    const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> release(&buffer,
                                                                          PyBuffer_Release);
    const std::string_view format = buffer.format;
    if ((format != "d" && format != "f") || buffer.ndim == 0) return false;
    const auto take = [&](const auto* first) {
      all.assign(first, first + buffer.len / buffer.itemsize);
    };
    format == "d" ? take(static_cast<double*>(buffer.buf)) : take(static_cast<float*>(buffer.buf));
    columns = buffer.shape[buffer.ndim - 1];
    return true;
  }

  /// Returns whether the item was a number.
  bool collect(std::string_view name, nb::handle given, int depth) {
    constexpr int kMaxDepth = 4;
    const nb::object item = as_lists(given);
    if (is_plain_number(item) || !is_sequence(item) || depth == kMaxDepth) {
      read(name, item, all.emplace_back());
      return true;
    }
    const std::size_t length = nb::len(item);
    for (std::size_t index = 0; index < length; ++index) {
      if (!collect(name, item_of(item, index), depth + 1)) continue;
      require(columns == 0 || columns == length, "{} has rows of {} and of {} numbers", name,
              columns, length);
      columns = length;
    }
    return false;
  }
};

void copy_matrix(std::string_view name, const Numbers& given, std::span<double> matrix,
                 std::size_t columns) {
  const std::size_t count = given.all.size();
  const std::size_t given_columns = std::max<std::size_t>(given.columns, 1);
  require(count == matrix.size() && (given_columns == columns || given_columns == count),
          "{} must have {} rows of {} numbers, not {} of {}", name, matrix.size() / columns,
          columns, count / given_columns, given_columns);
  std::ranges::copy(given.all, matrix.begin());
}

std::int64_t whole_number(std::string_view name, nb::handle given, std::int64_t lowest,
                          std::int64_t highest) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(given.ptr(), &overflow);
  if (value == -1 && PyErr_Occurred() != nullptr) refuse(name, given, "a whole number");
  require(overflow == 0 && value >= lowest && value <= highest, "{} must be from {} to {}", name,
          lowest, highest);
  return value;
}

std::array<int, 2> pair_of(std::string_view name, nb::handle given, std::string_view form,
                           int lowest) {
  const nb::object pair = as_lists(given);
  if (!is_sequence(pair) || nb::len(pair) != 2) refuse(name, given, form);
  return {static_cast<int>(whole_number(name, item_of(pair, 0), lowest, kMaxSide)),
          static_cast<int>(whole_number(name, item_of(pair, 1), lowest, kMaxSide))};
}

std::string_view text_of(std::string_view name, nb::handle given) {
  if (!PyUnicode_Check(given.ptr())) refuse(name, given, "a string");
  Py_ssize_t length = 0;
  const char* text = PyUnicode_AsUTF8AndSize(given.ptr(), &length);
  if (text == nullptr) nb::raise_python_error();
  return {text, static_cast<std::size_t>(length)};
}

bool same_letters(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace

void read(std::string_view name, nb::handle given, bool& value) {
  const nb::object truth = PyBool_Check(given.ptr()) ? nb::borrow(given) : as_lists(given);
  if (!PyLong_Check(truth.ptr())) refuse(name, given, "True or False");
  value = whole_number(name, truth, 0, 1) != 0;
}

void read(std::string_view name, nb::handle given, int& value) {
  using Limits = std::numeric_limits<int>;
  value = static_cast<int>(whole_number(name, given, Limits::min(), Limits::max()));
}

void read(std::string_view name, nb::handle given, std::int64_t& value) {
  using Limits = std::numeric_limits<std::int64_t>;
  value = whole_number(name, given, Limits::min(), Limits::max());
}

void read(std::string_view name, nb::handle given, double& value) {
  value = PyFloat_AsDouble(given.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) refuse(name, given, "a number");
}

void read(std::string_view name, nb::handle given, std::string& text) {
  text = text_of(name, given);
}

void read(std::string_view name, nb::handle given, std::vector<double>& numbers) {
  numbers = Numbers(name, given).all;
}

void read(std::string_view name, nb::handle given, Values& values) {
  if (is_plain_number(given)) {
    double number = 0;
    read(name, given, number);
    values = number;
    return;
  }
  Numbers numbers(name, given);
  require(!numbers.all.empty(), "{} is empty; give one number, or one for each channel", name);
  const bool is_one_list = numbers.columns <= 1 || numbers.columns == numbers.all.size();
  require(is_one_list || (name != "across" && name != "down"),
          "{} has several rows and columns; give one list, or give convolve the whole kernel",
          name);
  values = Values(std::move(numbers.all));
}

void read(std::string_view name, nb::handle given, ChannelSet& channels) {
  const nb::object indices = as_lists(given);
  if (!is_sequence(indices)) refuse(name, given, "a sequence of channel indices");
  channels = 0;
  for (std::size_t i = 0; i < nb::len(indices); ++i) {
    channels |= ChannelSet{1} << whole_number(name, item_of(indices, i), 0, 31);
  }
}

void read(std::string_view name, nb::handle given, Point& point) {
  const auto [x, y] = pair_of(name, given, "(x, y)", -kMaxSide);
  point = {x, y};
}

void read(std::string_view name, nb::handle given, Size& size) {
  if (PyLong_Check(as_lists(given).ptr())) {
    size.width = size.height = static_cast<int>(whole_number(name, given, 0, kMaxSide));
    return;
  }
  const auto [rows, columns] = pair_of(name, given, "(rows, columns)", 0);
  size = {columns, rows};
}

void read(std::string_view name, nb::handle given, SampleType& type) {
  std::array<Choice, static_cast<int>(SampleType::f64) + 1> choices;
  for (int value = 0; Choice& choice : choices) {
    choice = {dtype_name(SampleType{value}), value};
    ++value;
  }
  type = SampleType{choose(name, from_libraries("dtype_name")(given), choices)};
}

void read(std::string_view name, nb::handle given, std::array<double, 6>& affine) {
  Numbers numbers(name, given);
  std::vector<double>& all = numbers.all;
  if (all.size() == 9) {
    require(all[6] == 0 && all[7] == 0 && all[8] == 1,
            "{} has a third row other than 0, 0, 1, so it is not affine", name);
    all.resize(6);
    if (numbers.columns == 9) numbers.columns = 6;
  }
  copy_matrix(name, numbers, affine, 3);
}

void read(std::string_view name, nb::handle given, std::array<double, 8>& quad) {
  copy_matrix(name, Numbers(name, given), quad, 2);
}

void read(std::string_view name, nb::handle given, std::array<double, 9>& homography) {
  copy_matrix(name, Numbers(name, given), homography, 3);
}

int choose(std::string_view name, nb::handle given, std::span<const Choice> choices) {
  const bool is_text = PyUnicode_Check(given.ptr());
  const std::string_view text = is_text ? text_of(name, given) : "";
  for (const Choice& choice : choices) {
    if (same_letters(choice.name, text)) return choice.value;
  }
  std::string names = "one of";
  for (const Choice& choice : choices) {
    names.append(&choice == choices.data() ? " '" : ", '").append(choice.name).append("'");
  }
  if (!is_text) refuse(name, given, names);
  fail(ErrorCode::invalid_argument, "{} must be {}, not '{}'", name, names, text);
}

std::string path_of(const nb::bytes& encoded) {
  std::string path(encoded.c_str(), encoded.size());
  require(path.find('\0') == std::string::npos, "path has a null character");
  return path;
}

}  // namespace pixact::python
