Point2D position
