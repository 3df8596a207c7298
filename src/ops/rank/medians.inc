// The medians of small square windows, down a column, from sorting networks in registers.
//
// Each row of a window is sorted once, and each two rows are merged once, for all the windows that
// hold them. Two windows at a time share the merging of all rows but one. The compiler drops the
// steps that no median depends on.
//
// A back end includes this after ops/rank/network.h, <utility>, and `lower`, `higher` and
// `higher_beside` for V.

// Wires are parts of plain arrays, copied one by one: compilers keep those in registers.

template <int kLow, int kHigh, class V>
LANE_FN void exchange(V* wires) {
  const V low = lower(wires[kLow], wires[kHigh]);
  wires[kHigh] = higher_beside(wires[kLow], wires[kHigh], low);
  wires[kLow] = low;
}

template <class Task, class V, int... kStep>
LANE_FN void run_steps(V* wires, std::integer_sequence<int, kStep...> /*steps*/) {
  (exchange<Task::kNetwork.steps[kStep].low, Task::kNetwork.steps[kStep].high>(wires), ...);
}

template <class Task, class V>
LANE_FN void run_network(V* wires) {
  run_steps<Task>(wires, std::make_integer_sequence<int, Task::kNetwork.length>{});
}

template <class V, int... kWire>
LANE_FN void copy_each([[maybe_unused]] const V* from, [[maybe_unused]] V* to,
                       std::integer_sequence<int, kWire...> /*wires*/) {
  ((to[kWire] = from[kWire]), ...);
}

/// Where the two overlap, `to` comes first.
template <int kCount, class V>
LANE_FN void copy_wires(const V* from, V* to) {
  copy_each(from, to, std::make_integer_sequence<int, kCount>{});
}

template <class V, class Load, int... kColumn>
LANE_FN void sort_row(const Load& load, int y, V* row,
                      std::integer_sequence<int, kColumn...> /*columns*/) {
  ((row[kColumn] = load(kColumn, y)), ...);
  run_network<Sorting<sizeof...(kColumn)>>(row);
}

/// Merges sorted lists of one length that lie end to end.
template <int kLists, int kLength, class V>
LANE_FN void merge_lists(V* wires) {
  if constexpr (kLists > 1) {
    constexpr int kFirst = kLists / 2;
    merge_lists<kFirst, kLength>(wires);
    merge_lists<kLists - kFirst, kLength>(wires + kFirst * kLength);
    run_network<Merging<kFirst * kLength, (kLists - kFirst) * kLength>>(wires);
  }
}

/// The median of two sorted lists. Any split of the keys up to it between the lists has a highest
/// key that is at least the median, and the true split's is the median.
template <int kRank, class V, int... kWire>
LANE_FN V median_of(const V* core, const V* row, std::integer_sequence<int, kWire...> /*row*/) {
  V median = core[kRank];
  ((median = lower(median, higher(row[kWire], core[kRank - 1 - kWire]))), ...);
  return median;
}

/// The sorted rows of two windows, the upper of which starts at row y.
template <class V, int kSide>
struct SortedRows {
  static constexpr int kPairs = kSide / 2;
  static constexpr int kCore = 2 * kPairs * kSide;
  using Columns = std::make_integer_sequence<int, kSide>;

  /// Sorts the first rows, up to the pair `kPair`.
  template <int kPair = kPairs - 1, class Load>
  LANE_FN void start(const Load& load) {
    if constexpr (kPair == 0) {
      sort_row(load, 0, tops, Columns{});
      sort_row(load, 1, bottom, Columns{});
    } else {
      start<kPair - 1>(load);
      finish_pair<kPair - 1>(load, 0);
    }
  }

  template <int kPair, class Load>
  LANE_FN void finish_pair(const Load& load, int y) {
    V* top = tops + (kPair + 1) * kSide;
    V* pair = pairs + 2 * kPair * kSide;
    sort_row(load, y + 2 * kPair + 2, top, Columns{});
    copy_wires<kSide>(bottom, pair);
    copy_wires<kSide>(top, pair + kSide);
    merge_lists<2, kSide>(pair);
    sort_row(load, y + 2 * kPair + 3, bottom, Columns{});
  }

  /// Calls `emit(y, median)` for the windows at y and y + 1.
  template <class Load, class Emit>
  LANE_FN void emit_medians(int y, const Load& load, const Emit& emit) {
    constexpr int kRank = kSide * kSide / 2;
    finish_pair<kPairs - 1>(load, y);
    V core[kCore];
    copy_wires<kCore>(pairs, core);
    merge_lists<kPairs, 2 * kSide>(core);
    emit(y, median_of<kRank>(core, tops, Columns{}));
    emit(y + 1, median_of<kRank>(core, bottom, Columns{}));
    move_down();
  }

  LANE_FN void move_down() {
    copy_wires<kPairs * kSide>(tops + kSide, tops);
    copy_wires<kCore - 2 * kSide>(pairs + 2 * kSide, pairs);
  }

  V tops[(kPairs + 1) * kSide];  // Rows y, y + 2, ...
  V pairs[kCore];                // Rows y + 1 and y + 2 merged, y + 3 and y + 4, ...
  V bottom[kSide];               // The last row that was read.
};

/// Calls `emit(y, median)` for an even `count` of windows. `load(x, y)` counts from the first one's
/// corner.
template <class V, int kSide, class Load, class Emit>
LANE_FN void slide_medians(int count, const Load& load, const Emit& emit) {
  SortedRows<V, kSide> rows;
  rows.start(load);
  for (int y = 0; y < count; y += 2) rows.emit_medians(y, load, emit);
}
