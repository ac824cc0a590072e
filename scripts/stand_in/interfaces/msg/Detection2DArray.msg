std_msgs/Header header
Detection2D[] detections
