# The tracked target in one frame.

uint8 IDLE=0       # no target is chosen
uint8 TRACKING=1
uint8 UNCERTAIN=2  # not seen for sure in this frame; the box is the best guess
uint8 LOST=3       # not seen for a while; the whole frame is being searched
uint8 STALE=4      # no camera delivers; the box is the last one

std_msgs/Header header  # of the RGB frame, or of the only camera's
uint32 track_id         # as answered by the init service; 0 while IDLE
uint8 state

# In pixels of that image, from its top-left corner.
float64 x
float64 y
float64 width
float64 height
float64 confidence  # the chance that the box overlaps the target by half or more

uint32 image_width
uint32 image_height

# Each camera's share in this answer.
float64 rgb_weight
float64 thermal_weight

# A unit ray to the target in the optical frame, valid only if has_bearing.
geometry_msgs/Vector3 bearing
bool has_bearing
