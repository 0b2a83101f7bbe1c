<?xml version="1.0"?>
<opencv_storage><cascade>
<stageType>BOOST</stageType><featureType>HAAR</featureType>
<height>8</height><width>10</width>
<featureParams><maxCatCount>0</maxCatCount></featureParams>
<stages><_><stageThreshold>-0.25</stageThreshold><weakClassifiers>
<_><internalNodes>0 1 0 1.5e-02 -1 -2 1 -0.01</internalNodes>
<leafValues>0.5 -1. 0.75</leafValues></_>
</weakClassifiers></_></stages>
<features>
<_><rects><_>0 0 8 4 -1.</_><_>0 2 8 2 2.</_></rects></_>
<_><rects><_>4 1 4 2 -1.</_><_>4 1 2 2 2.</_></rects><tilted>1</tilted></_>
</features></cascade></opencv_storage>
