// The two forms of a filter: one that reads around its region, and one with Border in its name.
#pragma once

#include <pixact/filter.h>

#include "support/call.h"

namespace pixact::npp {

/// The group `$src_in_image`.
struct SourceInImage {
  Pointers<const void> data;
  int step;
  NppiSize size;
  NppiPoint offset;
};

/// What every filter is given. The options truncate integers.
struct FilterImages {
  Call& call;
  ConstView source;
  View destination;
  FilterOptions options;

  /// Moves each window by the distance between two of its pixels, after checking NPP's anchor.
  void move_windows(NppiPoint from, NppiPoint to);

  /// What the windows cover, if each starts `before` its pixel, counted from the region's first.
  [[nodiscard]] Rect covered_by(Size window, NppiPoint before) const;

  /// Many programs give a form without a border a whole image, and NPP reads past its ends. This
  /// makes the rows and columns that the allocation lacks repeat its edge, so that the call neither
  /// faults nor reads another image.
  void fit_to_allocation(Size window, NppiPoint before);
  void fit_to_allocation(int side) { fit_to_allocation({side, side}, {side / 2, side / 2}); }

  /// The same, where only a part of what the windows cover may be read.
  void read_only(Rect part, Rect covered);
};

FilterImages without_border(Call& call, Source source, Destination destination, NppiSize size);

/// It leaves the destination empty.
FilterImages with_border(Call& call, const SourceInImage& source, NppiBorderType border);

/// Checks the sides of a mask.
Size window_of(NppiSize mask);

/// The adapters of both forms, for a function of the images and a family's own parameters.
template <auto kFilter>
struct FilterForms;

template <class... Own, void (*kFilter)(FilterImages&, Own...)>
struct FilterForms<kFilter> {
  static NppStatus plain(Call call, Source source, Destination destination, NppiSize size,
                         Own... own) {
    FilterImages images = without_border(call, source, destination, size);
    kFilter(images, own...);
    return NPP_SUCCESS;
  }

  static NppStatus bordered(Call call, SourceInImage source, Destination destination, NppiSize size,
                            Own... own, NppiBorderType border) {
    FilterImages images = with_border(call, source, border);
    images.destination = call.write(destination, size)[0];
    kFilter(images, own...);
    return NPP_SUCCESS;
  }
};

}  // namespace pixact::npp
