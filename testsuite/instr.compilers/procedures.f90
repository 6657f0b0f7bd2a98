! Each kind of procedure. The program checks that every call that ran gave its true result.
! options: +gate='*' +gate-calls='*'
! also: -O2 +time='*' +memory='*' +context='*' --param=ggc-min-expand=0 --param=ggc-min-heapsize=0
module geometry
  implicit none
  integer :: ticks = 0
  type :: Shape
    real :: side = 2
    integer, allocatable :: marks(:)
  contains
    procedure :: area => Shape_Area
    final :: forget
  end type
  interface
    module subroutine later(n)
      integer, intent(inout) :: n
    end subroutine
  end interface
contains
  real function Shape_Area(s) ! calls: 2 geometry::shape_area
    class(Shape) :: s
    shape_area = squared()
  contains
    real function squared() ! calls: 2 geometry::shape_area::squared
      ticks = ticks + 1
      squared = s%side**2
    end function
  end function

  subroutine forget(s) ! calls: 1 geometry::forget
    type(Shape), intent(inout) :: s
    s%side = 0
  end subroutine

  subroutine never_called() ! calls: 0 geometry::never_called
  end subroutine

  pure integer function twice(n) ! calls: ~ geometry::twice
    integer, intent(in) :: n
    twice = 2*n
  end function

  integer function pure_in_effect(n) ! calls: ~
    integer, intent(in) :: n
    pure_in_effect = n
  end function

  elemental integer function negated(n) ! calls: ~
    integer, intent(in) :: n
    negated = -n
  end function

  impure elemental integer function ticked(n) ! calls: 3
    integer, intent(in) :: n
    ticks = ticks + 1
    ticked = n
  end function

  elemental subroutine clear(n) ! calls: 3
    integer, intent(out) :: n
    n = 0
  end subroutine

  pure function letters(n) ! calls: ~
    integer, intent(in) :: n
    character(len=2) :: letters
    letters = repeat(achar(n), 2)
  end function

  function text(n) ! calls: 2
    integer :: n
    character(len=:), allocatable :: text
    text = repeat('x', n)
  end function

  function ones(n) ! calls: 2
    integer :: n, ones(n)
    ones = 1
  end function

  subroutine for_c() bind(c, name='For_C') ! calls: 1 geometry::for_c
  end subroutine

  subroutine add_two() ! calls: 1 geometry::add_two
    ticks = ticks + 1
  entry add_one() ! calls: 2 geometry::add_one
    ticks = ticks + 1
  end subroutine
end module

submodule (geometry) details
contains
  module subroutine later(n) ! calls: 1 geometry::later
    integer, intent(inout) :: n
    n = n + 1
  end subroutine
end submodule

integer function whole(x) ! calls: 1 whole
  real x, part ! calls: 1 part
  whole = int(x)
  return
entry part(x)
  part = remainder()
contains
  real function remainder() ! calls: 1 whole::remainder
    remainder = x - int(x)
    x = 0
  end function
end function

program Demo ! calls: 1 demo
  use geometry
  implicit none
  integer, external :: whole
  real, external :: part
  integer :: n = 2, three(3) = [1, 2, 3]
  real :: x = 2.5
  block
    type(Shape) :: square
    call expect(square%area() + square%area() > 7)
  end block
  call expect(twice(n) + twice(n) + pure_in_effect(n) + sum(negated(three)) == 4)
  three = ticked(three)
  call clear(three)
  call expect(letters(65) // letters(65) // text(n) // text(n) == 'AAAAxxxx')
  call expect(sum(ones(n) + ones(n)) == 4)
  call for_c()
  call add_two()
  call add_one()
  call add_one()
  call later(n)
  call expect(whole(x) == 2)
  call expect(part(x) > 0.25)
  print *, ticks, n, three
contains
  subroutine expect(fact) ! calls: 6 demo::expect
    logical :: fact
    if (.not. fact) error stop
  end subroutine
end program
