<?xml version="1.0"?>
<opencv_storage><cascade>
<stageType>BOOST</stageType><featureType>LBP</featureType>
<height>6</height><width>6</width>
<featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages><_><stageThreshold>0</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 -1 -1 -1 -1 -1 -1 -1 -1</internalNodes>
<leafValues>1. -1.</leafValues></_>
</weakClassifiers></_></stages>
<features><_><rect>0 0 2 2</rect></_></features></cascade></opencv_storage>
