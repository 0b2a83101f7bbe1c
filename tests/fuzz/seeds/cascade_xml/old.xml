<?xml version="1.0"?>
<opencv_storage><old type_id="opencv-haar-classifier">
<size>10 8</size>
<stages><_><trees><_>
<_><feature><rects><_>0 0 8 4 -1.</_><_>0 2 8 2 2.</_></rects><tilted>0</tilted></feature>
<threshold>1.5e-02</threshold><left_val>0.5</left_val><right_node>1</right_node></_>
<_><feature><rects><_>4 1 4 2 -1.</_><_>4 1 2 2 2.</_></rects><tilted>1</tilted></feature>
<threshold>-0.01</threshold><left_val>-1.</left_val><right_val>0.75</right_val></_>
</_></trees>
<stage_threshold>-0.25</stage_threshold><parent>-1</parent><next>-1</next></_></stages>
</old></opencv_storage>
