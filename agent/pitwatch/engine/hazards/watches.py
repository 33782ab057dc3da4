"""Set a calculator to each part of the mine that needs more than a formula."""

from dataclasses import replace

from pitwatch.engine.hazards.airways import AirwayWatch
from pitwatch.engine.hazards.barometers import BarometerWatch
from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.faces import FaceWatch
from pitwatch.engine.hazards.goafs import GoafWatch
from pitwatch.engine.hazards.stations import StationWatch
from pitwatch.engine.lineage import modelless
from pitwatch.engine.point import Point
from pitwatch.site.description import Site


class Watches:
    def __init__(self, site: Site, desk: Desk) -> None:
        for airway in site.airways:
            AirwayWatch(airway, desk)
        for barometer in site.barometers:
            BarometerWatch(barometer, desk)
        self.faces = [FaceWatch(face, desk) for face in site.faces]
        self._stations: list[StationWatch] = []
        waiting = modelless(site)
        for goaf in (None, *site.goafs):
            stations = [s for s in site.stations if s.goaf == (goaf.id if goaf else None)]
            placed = {s.id for s in stations if s.distance is not None and "o2" in s.gases}
            on_profile = GoafWatch(goaf, len(placed), desk).take if goaf else None
            for station in stations:
                if station.estimate and station.estimate.signal in waiting:
                    station = replace(station, estimate=None)
                watch = StationWatch(
                    station, goaf, desk, on_profile if station.id in placed else None
                )
                self._stations.append(watch)

    def sampled_points(self) -> dict[str, Point]:
        """In place of the stations' gas sensors, for whatever must not mix two samples."""
        return {id_: twin for each in self._stations for id_, twin in each.sampler.twins.items()}

    def save(self) -> None:
        for station in self._stations:
            station.save()
        for face in self.faces:
            face.save()
