package gateway

import (
	"github.com/vsm/vsm/node/internal/link"
	"github.com/vsm/vsm/rt"
)

// follow carries every sample of the groups that spies watch.
func (p *pump) follow() {
	if len(p.followers) == 0 {
		return
	}
	now := rt.Now()
	pull := now >= p.pullAt
	if pull {
		p.pullAt = now + int64(link.FollowPeriod)
	}
	for group, follower := range p.followers {
		forward := func(sample int64) bool {
			f := p.from.Get(group, sample)
			if f != nil {
				p.to.Put(group, f)
			}
			return f != nil
		}
		for range p.view.History(group) {
			if _, ok := follower.Next(now, forward); !ok {
				break
			}
		}
		if pull {
			follower.Pull()
		}
	}
}

func (p *pump) hireFollowers() {
	former := p.followers
	p.followers = map[int]*link.Follower{}
	for _, group := range p.orders.Watched {
		if p.view.Source(group) != p.view.Self {
			continue
		}
		if p.followers[group] = former[group]; former[group] == nil {
			p.followers[group] = link.NewFollower(p.from, p.view, []int{group})
		}
		p.followers[group].SkipTo(p.orders.Roster.Tenures[p.view.Plan.Groups[group].Model].First.Sample)
	}
}
